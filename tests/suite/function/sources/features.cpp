// C++ with exceptions, virtual calls and a coroutine. It needs no headers, so any target will do.
namespace std {
template <class Result, class...> struct coroutine_traits { using promise_type = typename Result::promise_type; };
template <class Promise = void> struct coroutine_handle {
  void *frame;
  static coroutine_handle from_address(void *frame) noexcept { return {frame}; }
  operator coroutine_handle<>() const noexcept { return {frame}; }
};
} // namespace std

struct Pause {
  bool await_ready() noexcept;
  void await_suspend(std::coroutine_handle<>) noexcept;
  void await_resume() noexcept;
};
struct Task {
  struct promise_type {
    Task get_return_object();
    Pause initial_suspend();
    Pause final_suspend() noexcept;
    Pause yield_value(int);
    void return_void();
    void unhandled_exception();
  };
};
struct Guard { Guard(); Guard(const Guard &); ~Guard(); int state; };
struct Left { virtual int left(Guard); virtual ~Left(); };
struct Right { virtual int right(Guard); };
struct Both : Left, virtual Right { int left(Guard) override; int right(Guard) override; };
int work(int);

int Both::right(Guard guard) { return left(guard); }
Both *make() { static Guard once; return new Both[3]; }
auto member() { return &Right::right; }
int tail(int x) { return x ? work(x) : 0; }

Task count(int limit) {
  Guard guard;
  for (int i = 0; i < limit; i++) co_yield work(i);
}

int handle(Left *object, int x) {
  Guard outer;
  try {
    Guard inner;
    if (x) throw x;
    return dynamic_cast<Both &>(*object).right(inner);
  } catch (int code) {
    try { return work(code); } catch (Guard &) { throw; }
  } catch (...) {
    return []() noexcept { return work(0); }();
  }
}
