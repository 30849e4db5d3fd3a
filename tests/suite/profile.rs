//! Statistics and the profiler. No test depends on how long anything took.

use std::thread;

use llvm_context::{
    KindStats, LlvmContext, NodeKind, Opcode, Profile, ProfilerOptions, Result, Sharing,
};

fn exact() -> LlvmContext {
    LlvmContext::with_profiler(ProfilerOptions { sample_interval: 0 })
}

/// Requests, hits, unique nodes, their bytes, and the bytes saved.
fn counts(stats: KindStats) -> [i64; 5] {
    [stats.requests, stats.hits, stats.unique, stats.node_bytes, stats.saved_bytes]
}

fn page(profile: &Profile) -> String {
    let mut page = Vec::new();
    profile.write_html(&mut page).unwrap();
    String::from_utf8(page).unwrap()
}

#[test]
fn counts_match_a_case_worked_out_on_paper() -> Result<()> {
    for cx in [LlvmContext::new(), exact()] {
        let pair = cx.struct_type(&[cx.i64_type(), cx.i64_type()])?;
        let [zero, one] = [0, 1].map(|small| cx.const_int(cx.i64_type(), small).unwrap());
        for _ in 0..3 {
            let large = cx.const_int(cx.i64_type(), 1u64 << 40)?;
            cx.const_struct(pair, &[large, one])?;
            cx.const_struct(pair, &[zero, zero])?;
            cx.const_struct(pair, &[zero]).unwrap_err();
            cx.md_distinct_tuple(&[cx.md_string("hello")?])?;
        }
        // A node is a header and its words, of four bytes each.
        let stats = cx.stats();
        assert_eq!(counts(stats.kind(NodeKind::Type)), [1, 0, 1, 20, 0]);
        assert_eq!(counts(stats.kind(NodeKind::Int)), [3, 2, 1, 16, 32]);
        assert_eq!(counts(stats.kind(NodeKind::Struct)), [3, 2, 1, 16, 32]);
        assert_eq!(counts(stats.kind(NodeKind::Zero)), [3, 2, 1, 8, 16]);
        assert_eq!(counts(stats.kind(NodeKind::String)), [3, 2, 1, 12, 24]);
        assert_eq!(counts(stats.kind(NodeKind::Tuple)), [3, 0, 3, 24, 0]);
        assert_eq!(counts(stats.total()), [16, 8, 8, 96, 104]);
        assert_eq!((stats.small_integers, stats.kinds().len()), (2, 6));
        assert!(stats.to_string().contains("metadata string"));
    }
    Ok(())
}

#[test]
fn counts_cover_owners_that_are_idle_or_gone() {
    let cx = exact();
    let work = |owner: LlvmContext| {
        let _phase = owner.phase("work");
        (0..2000).for_each(|n| _ = owner.const_f64(f64::from(n % 500)).unwrap());
        owner
    };
    let threads: Vec<_> =
        (0..4).map(|_| cx.clone()).map(|it| thread::spawn(move || work(it))).collect();
    let mut owners: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    owners.truncate(2);
    let profile = owners[0].profile().unwrap();
    assert_eq!(counts(profile.stats.kind(NodeKind::Float)), [8000, 7500, 500, 8000, 120_000]);
    let (phase, site) = (&profile.phases[0], profile.call_sites[0]);
    assert_eq!((phase.runs, phase.requests, phase.hits, phase.new_bytes), (4, 8000, 7500, 8000));
    assert_eq!((site.requests, site.hits, site.new_bytes), (8000, 7500, 8000));
    assert!(profile.time(NodeKind::Float).unwrap().table_growth.count > 0);
}

#[test]
fn snapshots_subtract_across_a_collection() -> Result<()> {
    let mut cx = exact();
    cx.const_bytes([1; 100])?;
    cx.const_bytes([1; 100])?;
    let (before, phase) = (cx.stats(), cx.phase("collect"));
    cx.collect()?;
    drop(phase);
    let change = cx.stats() - before;
    assert_eq!(counts(change.kind(NodeKind::Data)), [0, 0, -1, -108, 0]);
    assert!(change.total().bytes() < 0 && change.to_string().contains("-108 B"));

    let profile = cx.profile().unwrap();
    assert_eq!((&profile.largest[..], &profile.most_requested[..]), (&[][..], &[][..]));
    let sizes: Vec<_> = profile.growth.iter().map(|it| it.node_bytes(NodeKind::Data)).collect();
    assert_eq!((sizes[0], sizes[sizes.len() - 1]), (108, 0));
    Ok(())
}

#[test]
fn a_planted_hot_call_site_comes_first() -> Result<()> {
    let cx = LlvmContext::with_profiler(ProfilerOptions::default());
    let (table, mut hot_line) = ([7u8; 4000], 0);
    for n in 0..20_000u32 {
        if n % 50 == 0 {
            cx.const_f64(n.into())?;
            cx.md_string("rare")?;
        }
        (_, hot_line) = (cx.const_bytes(table)?, line!());
    }
    let profile = cx.profile().unwrap();
    // The order is by time, which a busy machine can upset. The estimates cannot be.
    assert!(profile.call_sites.is_sorted_by(|a, b| a.time >= b.time));
    let hot = profile.call_sites.iter().max_by_key(|site| site.requests).unwrap();
    assert_eq!((hot.location.file(), hot.location.line()), (file!(), hot_line));
    assert!((17_000..23_000).contains(&hot.requests) && hot.samples < 4000, "{hot:?}");
    assert!(profile.most_requested[0].text.starts_with("[4000 x i8] c\"\\07"));
    assert_eq!((profile.largest[0].kind, profile.largest[0].bytes), (NodeKind::Data, 4008));
    assert!(profile.growth.len() <= 129 && profile.growth.is_sorted_by_key(|point| point.time));
    Ok(())
}

#[test]
fn work_inside_the_library_is_put_down_to_the_call_that_asked_for_it() -> Result<()> {
    let cx = exact();
    let source = include_str!("../conformance/exact/body-debug-records.ll");
    let (module, parsed_at) = (cx.parse_module("m", source)?, line!());
    let module = cx.module(module)?;
    let requests = cx.stats().total().requests;
    let text = module.private_constant(cx.const_bytes("planted")?)?;
    cx.const_cast(Opcode::PtrToInt, text, cx.i64_type())?;
    module.set_pic_level(llvm_context::PicLevel::Small)?;
    cx.const_from_memory(&Default::default(), b"image", &[])?;

    let sites = cx.profile().unwrap().call_sites;
    assert!(sites.iter().all(|site| site.location.file() == file!()), "{sites:#?}");
    let parsing = sites.iter().find(|site| site.location.line() == parsed_at).unwrap();
    assert_eq!((parsing.requests as i64, sites.len()), (requests, 6));
    Ok(())
}

#[test]
fn phases_nest_and_add_up_by_name() -> Result<()> {
    let cx = exact();
    let outer = cx.phase("outer");
    for _ in 0..2 {
        cx.md_string("a")?;
        let _inner = cx.phase("inner");
        cx.md_string("b")?;
    }
    drop(outer);
    let phases = cx.profile().unwrap().phases;
    let summary: Vec<_> =
        phases.iter().map(|it| (&*it.name, it.runs, it.requests, it.hits)).collect();
    assert_eq!(summary, [("inner", 2, 2, 1), ("outer", 1, 4, 2)]);

    let plain = LlvmContext::new();
    drop(plain.phase("nothing"));
    assert!(plain.profile().is_none());
    Ok(())
}

#[test]
fn users_text_stays_text() -> Result<()> {
    const MARKUP: &str = "</td><b id=planted>\u{1b}[2J\u{202e}\n";
    let cx = exact();
    let phase = cx.phase(MARKUP);
    let module = cx.module(cx.add_module(MARKUP))?;
    module.add_variable(MARKUP, cx.named_struct(MARKUP)?)?;
    cx.md_tuple(&[cx.md_string(MARKUP)?, cx.const_bytes(MARKUP)?.into()])?;
    drop(phase);
    let mut profile = cx.profile().unwrap();
    profile.sharing = Some(Sharing::of(&[module.footprint()?])?);

    let (screen, page) = (profile.to_string(), page(&profile));
    for report in [&screen, &page] {
        assert!(!report.contains(['\u{1b}', '\u{202e}']) && report.contains("id=planted"));
    }
    for forbidden in ["<b id", "<script", "src=", "href=", "url(", "NaN"] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
    Ok(())
}

#[test]
fn an_empty_context_has_a_report() {
    let profile = exact().profile().unwrap();
    assert!(profile.to_string().contains("0 of 0 requests"));
    assert!(page(&profile).ends_with("</html>\n") && !page(&profile).contains("NaN"));
}

#[test]
fn modules_share_what_both_reach() -> Result<()> {
    let cx = LlvmContext::new();
    let footprint = |cx: &LlvmContext, name: &str, text: &str| {
        cx.module(cx.parse_module(name, text)?)?.footprint()
    };
    let a = footprint(&cx, "a", "@x = global double 0.5\n@y = global double 1.5")?;
    let b = footprint(&cx, "b", "@x = global double 0.5")?;
    let sharing = Sharing::of(&[a.clone(), b])?;
    // The double. A symbol's name belongs to its module.
    assert!(sharing.modules.iter().all(|module| module.shared_bytes == 16));
    assert_eq!(sharing.bytes_apart - sharing.bytes_together, 16);
    assert!(Sharing::of(&[a, footprint(&LlvmContext::new(), "c", "")?]).is_err());
    Ok(())
}
