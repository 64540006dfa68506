//! A device with its context and queue: transfers and launches.

use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::{self, null, null_mut};
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytemuck::Pod;

use super::api::{self, Api, BLOCKING, Handle, Owned};
use super::error::check;
use super::{Argument, Buffer, Error, Kernel, Range};

/// The first device of the first platform. Every call waits until its work is done.
pub struct Gpu {
    pub(super) api: Rc<Api>,
    pub(super) device: Handle,
    pub(super) queue: Owned,
    pub(super) context: Owned,
    time: Cell<KernelTime>,
}

/// The time that launches have taken so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KernelTime {
    pub launches: u64,
    /// On the host's clock, from enqueueing each launch until it finished.
    pub wall: Duration,
    /// By profiling events: simulated time under gsim.
    pub device: Duration,
}

impl Gpu {
    /// Opens the implementation that a program linked to `libOpenCL.so.1` would get.
    pub fn open() -> Result<Gpu, Error> {
        let api = Api::system()?;
        let (mut platform, mut device) = (null_mut(), null_mut());
        // SAFETY: each call is asked for one handle and given room for one.
        unsafe {
            check(
                "clGetPlatformIDs",
                (api.clGetPlatformIDs)(1, &mut platform, null_mut()),
            )?;
            let all = api::DEVICE_TYPE_ALL;
            let code = (api.clGetDeviceIDs)(platform, all, 1, &mut device, null_mut());
            check("clGetDeviceIDs", code)?;
        }
        // SAFETY: one valid device, no properties and no callback.
        let context = create("clCreateContext", api.clReleaseContext, |code| unsafe {
            (api.clCreateContext)(null(), 1, &device, null(), null(), code)
        })?;
        // SAFETY: the device belongs to the context.
        let queue = create(
            "clCreateCommandQueue",
            api.clReleaseCommandQueue,
            |code| unsafe {
                (api.clCreateCommandQueue)(
                    context.handle,
                    device,
                    api::QUEUE_PROFILING_ENABLE,
                    code,
                )
            },
        )?;
        Ok(Gpu {
            api: Rc::new(api),
            device,
            queue,
            context,
            time: Cell::default(),
        })
    }

    /// The device's name.
    pub fn name(&self) -> Result<String, Error> {
        // SAFETY: `text_info` passes a buffer of `size` bytes.
        text_info("clGetDeviceInfo", |size, text, needed| unsafe {
            (self.api.clGetDeviceInfo)(self.device, api::DEVICE_NAME, size, text, needed)
        })
    }

    /// A buffer of `len` elements whose contents are undefined.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        // OpenCL has no empty buffers.
        let bytes = len.max(1).saturating_mul(size_of::<T>());
        let (api, context) = (&self.api, self.context.handle);
        // SAFETY: no host pointer is passed.
        let memory = create("clCreateBuffer", api.clReleaseMemObject, |code| unsafe {
            (api.clCreateBuffer)(context, api::MEM_READ_WRITE, bytes, null_mut(), code)
        })?;
        Ok(Buffer {
            memory,
            len,
            element: PhantomData,
        })
    }

    /// A buffer holding a copy of `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        let buffer = self.buffer(values.len())?;
        self.write(&buffer, values)?;
        Ok(buffer)
    }

    /// Overwrites the start of a buffer.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, values: &[T]) -> Result<(), Error> {
        if values.is_empty() {
            return Ok(());
        }
        let (queue, memory) = (self.queue.handle, buffer.memory.handle);
        let (bytes, from) = (size_of_val(values), values.as_ptr().cast());
        let write = self.api.clEnqueueWriteBuffer;
        // SAFETY: the call blocks, and reads `bytes` bytes of `values`.
        let code = unsafe {
            write(
                queue,
                memory,
                BLOCKING,
                0,
                bytes,
                from,
                0,
                null(),
                null_mut(),
            )
        };
        check("clEnqueueWriteBuffer", code)
    }

    /// The contents of a buffer.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>, Error> {
        let mut values = vec![T::zeroed(); buffer.len];
        if values.is_empty() {
            return Ok(values);
        }
        let (queue, memory) = (self.queue.handle, buffer.memory.handle);
        let (bytes, to) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
        let read = self.api.clEnqueueReadBuffer;
        // SAFETY: the call blocks, and writes `bytes` bytes of `values`, where any bits are valid.
        let code = unsafe { read(queue, memory, BLOCKING, 0, bytes, to, 0, null(), null_mut()) };
        check("clEnqueueReadBuffer", code)?;
        Ok(values)
    }

    /// Runs a kernel to its end and returns its time on the device.
    pub fn launch(
        &self,
        kernel: &Kernel,
        range: Range,
        arguments: &[&dyn Argument],
    ) -> Result<Duration, Error> {
        self.set_arguments(kernel, arguments)?;
        let started = Instant::now();
        let event = self.enqueue(kernel, &range)?;
        // SAFETY: one live event.
        check("clWaitForEvents", unsafe {
            (self.api.clWaitForEvents)(1, &event.handle)
        })?;
        let wall = started.elapsed();

        let start = self.timestamp(&event, api::PROFILING_COMMAND_START)?;
        let end = self.timestamp(&event, api::PROFILING_COMMAND_END)?;
        let device = Duration::from_nanos(end.saturating_sub(start));
        let before = self.time.get();
        self.time.set(KernelTime {
            launches: before.launches + 1,
            wall: before.wall + wall,
            device: before.device + device,
        });
        Ok(device)
    }

    /// The time of all launches so far.
    pub(crate) fn kernel_time(&self) -> KernelTime {
        self.time.get()
    }

    fn set_arguments(&self, kernel: &Kernel, arguments: &[&dyn Argument]) -> Result<(), Error> {
        for (index, argument) in arguments.iter().enumerate() {
            let (size, value) = argument.raw();
            // SAFETY: `value` is null or points to `size` bytes, which the call copies.
            let code = unsafe {
                (self.api.clSetKernelArg)(kernel.object.handle, index as u32, size, value)
            };
            if code != 0 {
                return Err(Error::Argument {
                    kernel: kernel.name.clone(),
                    index,
                    code,
                });
            }
        }
        Ok(())
    }

    fn enqueue(&self, kernel: &Kernel, range: &Range) -> Result<Owned, Error> {
        let mut event = null_mut();
        // SAFETY: a `Range` has as many local sizes as global ones.
        let code = unsafe {
            (self.api.clEnqueueNDRangeKernel)(
                self.queue.handle,
                kernel.object.handle,
                range.global.len() as u32,
                null(),
                range.global.as_ptr(),
                range.local.as_ref().map_or(null(), |local| local.as_ptr()),
                0,
                null(),
                &mut event,
            )
        };
        check("clEnqueueNDRangeKernel", code)?;
        Ok(Owned {
            handle: event,
            release: self.api.clReleaseEvent,
        })
    }

    fn timestamp(&self, event: &Owned, which: u32) -> Result<u64, Error> {
        let mut nanoseconds = 0u64;
        let to = ptr::from_mut(&mut nanoseconds).cast();
        // SAFETY: a timestamp is eight bytes.
        let code =
            unsafe { (self.api.clGetEventProfilingInfo)(event.handle, which, 8, to, null_mut()) };
        check("clGetEventProfilingInfo", code)?;
        Ok(nanoseconds)
    }
}

/// Calls a `clCreate*` function, which reports through its last argument.
pub(super) fn create(
    function: &'static str,
    release: unsafe extern "C" fn(Handle) -> i32,
    call: impl FnOnce(*mut i32) -> Handle,
) -> Result<Owned, Error> {
    let mut code = 0;
    let handle = call(&mut code);
    check(function, code)?;
    Ok(Owned { handle, release })
}

/// Calls a `clGet*Info` function twice: for the size of a string, then for the string.
pub(super) fn text_info(
    function: &'static str,
    call: impl Fn(usize, *mut c_void, *mut usize) -> i32,
) -> Result<String, Error> {
    let mut size = 0;
    check(function, call(0, null_mut(), &mut size))?;
    let mut text = vec![0u8; size];
    check(function, call(size, text.as_mut_ptr().cast(), null_mut()))?;
    Ok(String::from_utf8_lossy(&text)
        .trim_end_matches('\0')
        .to_owned())
}
