//! Opening and closing devices one at a time in the process. NVIDIA's Vulkan driver deadlocks when those overlap.

use parking_lot::Mutex;

static TURNSTILE: Mutex<()> = Mutex::new(());

/// Asks `adapter` for a device. On native wgpu does that work in the call, and the future is ready.
pub(crate) fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor<'_>,
) -> impl Future<Output = Result<(wgpu::Device, wgpu::Queue), wgpu::RequestDeviceError>> {
    let _turn = TURNSTILE.lock();
    adapter.request_device(descriptor)
}

/// A handle that takes its turn to be dropped. wgpu closes a device with the last object of it, so drop this after them.
pub(crate) struct LastHandle(Option<wgpu::Device>);

impl LastHandle {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        Self(Some(device.clone()))
    }
}

impl Drop for LastHandle {
    fn drop(&mut self) {
        let _turn = TURNSTILE.lock();
        self.0 = None;
    }
}
