@protocol Counting
- (int)count;
@end

__attribute__((objc_root_class))
@interface Root
+ (id)alloc;
@end

@interface Counter : Root <Counting> { int total; }
@property (strong) id child;
@property (weak) id parent;
@end

@implementation Counter
- (int)count {
    @try {
        @synchronized(self) {
            int (^read)(void) = ^{ return self->total; };
            self.child = [Counter alloc];
            return read();
        }
    } @catch (id error) {
        return 0;
    }
}
@end
