//! The OpenCL entry points, looked up at run time so that building needs no OpenCL package.

use std::ffi::{c_char, c_void};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use super::Error;

/// Any OpenCL object.
pub(super) type Handle = *mut c_void;
/// A callback or property list; always null here.
type Unused = *const c_void;

pub(super) const DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;
pub(super) const DEVICE_NAME: u32 = 0x102B;
pub(super) const QUEUE_PROFILING_ENABLE: u64 = 2;
pub(super) const MEM_READ_WRITE: u64 = 1;
pub(super) const PROGRAM_BUILD_LOG: u32 = 0x1183;
pub(super) const PROFILING_COMMAND_START: u32 = 0x1282;
pub(super) const PROFILING_COMMAND_END: u32 = 0x1283;
pub(super) const BLOCKING: u32 = 1;

macro_rules! entry_points {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl Api {
            fn resolve(library: &Library) -> Result<Api, libloading::Error> {
                // SAFETY: the signatures are those of the OpenCL 1.2 headers.
                unsafe { Ok(Api { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}

entry_points! {
    clGetPlatformIDs(u32, *mut Handle, *mut u32) -> i32;
    clGetDeviceIDs(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
    clGetDeviceInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clCreateContext(Unused, u32, *const Handle, Unused, Unused, *mut i32) -> Handle;
    clCreateCommandQueue(Handle, Handle, u64, *mut i32) -> Handle;
    clCreateBuffer(Handle, u64, usize, *mut c_void, *mut i32) -> Handle;
    clCreateImage(Handle, u64, *const [u32; 2], *const c_void, *mut c_void, *mut i32) -> Handle;
    clCreateSampler(Handle, u32, u32, u32, *mut i32) -> Handle;
    clCreateProgramWithSource(Handle, u32, *const *const u8, *const usize, *mut i32) -> Handle;
    clCreateProgramWithBinary(
        Handle, u32, *const Handle, *const usize, *const *const u8, *mut i32, *mut i32
    ) -> Handle;
    clBuildProgram(Handle, u32, *const Handle, *const c_char, Unused, Unused) -> i32;
    clGetProgramBuildInfo(Handle, Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clCreateKernel(Handle, *const c_char, *mut i32) -> Handle;
    clSetKernelArg(Handle, u32, usize, *const c_void) -> i32;
    clEnqueueReadBuffer(
        Handle, Handle, u32, usize, usize, *mut c_void, u32, *const Handle, *mut Handle
    ) -> i32;
    clEnqueueWriteBuffer(
        Handle, Handle, u32, usize, usize, *const c_void, u32, *const Handle, *mut Handle
    ) -> i32;
    clEnqueueReadImage(
        Handle, Handle, u32, *const [usize; 3], *const [usize; 3], usize, usize, *mut c_void, u32,
        *const Handle, *mut Handle
    ) -> i32;
    clEnqueueNDRangeKernel(
        Handle, Handle, u32, *const usize, *const usize, *const usize, u32, *const Handle,
        *mut Handle
    ) -> i32;
    clWaitForEvents(u32, *const Handle) -> i32;
    clGetEventProfilingInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clReleaseEvent(Handle) -> i32;
    clReleaseKernel(Handle) -> i32;
    clReleaseProgram(Handle) -> i32;
    clReleaseMemObject(Handle) -> i32;
    clReleaseSampler(Handle) -> i32;
    clReleaseCommandQueue(Handle) -> i32;
    clReleaseContext(Handle) -> i32;
}

impl Api {
    /// Binds as a program linked to `libOpenCL.so.1` would, so a preloaded implementation wins.
    pub(super) fn system() -> Result<Api, Error> {
        // SAFETY: an OpenCL library's initialisers have no preconditions.
        let library = unsafe { Library::open(Some("libOpenCL.so.1"), RTLD_NOW | RTLD_GLOBAL) }?;
        // OpenCL implementations own threads, so they are never unloaded.
        std::mem::forget(library);
        Ok(Api::resolve(&Library::this())?)
    }
}

/// Holds one reference to an OpenCL object.
pub(super) struct Owned {
    pub handle: Handle,
    pub release: unsafe extern "C" fn(Handle) -> i32,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `release` is the function for this kind of object, and the reference is ours.
        unsafe { (self.release)(self.handle) };
    }
}
