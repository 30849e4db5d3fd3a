constant float weights[2] = {1, 2};

kernel void shade(global float4 *out, local int *picks, read_only image2d_t image, sampler_t sampler) {
    local int columns[4];
    columns[get_local_id(0)] = picks[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = read_imagef(image, sampler, (int2)(columns[1], 0)) * weights[picks[1]];
}
