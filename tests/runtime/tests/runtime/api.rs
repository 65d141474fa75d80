use registry_runtime::{
    Buffer, Device, DevicePtr, Error, Event, Function, PinnedBuffer, Registration, Stream, View,
};

/// What must not compile is in the doctests of `Stream` and `SliceMut`.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    const fn movable<T: Send>() {}
    shareable::<(
        Device,
        Function<runtime_tests::saxpy>,
        DevicePtr<*mut u8>,
        Error,
        Event,
    )>();
    shareable::<(
        Buffer<f32>,
        PinnedBuffer<f32>,
        View<'_, f32>,
        Registration<f32>,
    )>();
    movable::<Stream>();
};

/// A caller that catches panics at an FFI boundary needs these.
const _: () = {
    const fn unwind_safe<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    unwind_safe::<(
        Device,
        Function,
        Error,
        Event,
        Buffer<f32>,
        Registration<f32>,
    )>();
};
