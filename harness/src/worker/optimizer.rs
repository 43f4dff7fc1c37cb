//! The optimizer of SPIRV-Tools, through the C interface of `libspirv.h`.
#![expect(unsafe_code, reason = "a foreign interface")]

use std::cell::RefCell;
use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;

use spirv_bmc_model::Target;

#[repr(C)]
struct OptimizedWords {
    code: *const u32,
    word_count: usize,
}

type Handle = *mut c_void;
type Consumer = unsafe extern "C" fn(c_int, *const c_char, *const c_void, *const c_char);

/// Declares the functions once, both as fields and, for the embedded optimizer, as symbols to link.
macro_rules! interface {
    ($($field:ident = $symbol:ident($($parameter:ty),*) -> $result:ty;)*) => {
        struct Interface {
            $($field: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl Interface {
            /// # Safety
            ///
            /// The library must be SPIRV-Tools, and must stay loaded.
            unsafe fn of(library: &libloading::Library) -> Result<Interface, libloading::Error> {
                // SAFETY: each signature is that of `libspirv.h`.
                Ok(unsafe { Interface { $($field: *library.get(stringify!($symbol).as_bytes())?,)* } })
            }

            #[cfg(feature = "embedded-validator")]
            fn embedded() -> Interface {
                unsafe extern "C" {
                    $(fn $symbol($(_: $parameter),*) -> $result;)*
                }
                Interface { $($field: $symbol,)* }
            }
        }
    };
}

interface! {
    parse_env = spvParseTargetEnv(*const c_char, *mut c_int) -> bool;
    create_options = spvOptimizerOptionsCreate() -> Handle;
    set_run_validator = spvOptimizerOptionsSetRunValidator(Handle, bool) -> ();
    create = spvOptimizerCreate(c_int) -> Handle;
    set_consumer = spvOptimizerSetMessageConsumer(Handle, Consumer) -> ();
    register = spvOptimizerRegisterPassFromFlag(Handle, *const c_char) -> bool;
    run = spvOptimizerRun(Handle, *const u32, usize, *mut *mut OptimizedWords, Handle) -> c_int;
    destroy = spvOptimizerDestroy(Handle) -> ();
    destroy_binary = spvBinaryDestroy(*mut OptimizedWords) -> ();
}

thread_local! {
    /// The first error of the current run. The C interface gives its callback no place of its own.
    static MESSAGE: RefCell<Option<String>> = const { RefCell::new(None) };
}

unsafe extern "C" fn note_message(level: c_int, _source: *const c_char, _position: *const c_void, text: *const c_char) {
    const SPV_MSG_ERROR: c_int = 2;
    if level <= SPV_MSG_ERROR {
        // SAFETY: the text is a C string that lives during the call.
        let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
        MESSAGE.with_borrow_mut(|message| _ = message.get_or_insert_with(|| text.into()));
    }
}

/// Lives as long as its worker process, and so does its library.
pub struct Optimizer {
    /// `None` for the embedded one.
    pub version: Option<String>,
    interface: Interface,
    env: c_int,
    options: Handle,
}

impl Optimizer {
    /// With no path, the embedded optimizer.
    pub fn open(path: Option<&Path>, target: Target) -> Result<Optimizer, Box<dyn Error>> {
        let target_name = CString::new(target.name())?;
        // SAFETY: the user named this library for us to run, and it is never unloaded.
        unsafe {
            let (interface, version) = match path {
                Some(path) => {
                    let library = Box::leak(Box::new(libloading::Library::new(path)?));
                    let version =
                        library.get::<unsafe extern "C" fn() -> *const c_char>(b"spvSoftwareVersionString")?();
                    (Interface::of(library)?, Some(CStr::from_ptr(version).to_string_lossy().into()))
                }
                #[cfg(feature = "embedded-validator")]
                None => (Interface::embedded(), None),
                #[cfg(not(feature = "embedded-validator"))]
                None => return Err("this build has no embedded optimizer; give `--tool spirv-opt`".into()),
            };
            let mut env = 0;
            if !(interface.parse_env)(target_name.as_ptr(), &mut env) {
                return Err(format!("it does not know the target {target}").into());
            }
            let options = (interface.create_options)();
            // Each input has been to the run's own validator.
            (interface.set_run_validator)(options, false);
            Ok(Optimizer { version, interface, env, options })
        }
    }

    /// The output of the passes that these flags of spirv-opt name, or else the message.
    pub fn run(&self, words: &[u32], flags: &[String]) -> Result<Vec<u32>, String> {
        let Interface { create, set_consumer, register, run, destroy, destroy_binary, .. } = self.interface;
        let mut binary = std::ptr::null_mut();
        // SAFETY: every pointer is live during its call, and a binary that is given back is ours to read and destroy.
        let output = unsafe {
            let optimizer = create(self.env);
            set_consumer(optimizer, note_message);
            let is_known = |flag: &String| CString::new(&**flag).is_ok_and(|flag| register(optimizer, flag.as_ptr()));
            let has_run = flags.iter().all(is_known)
                && run(optimizer, words.as_ptr(), words.len(), &mut binary, self.options) == 0;
            let output = binary
                .as_ref()
                .filter(|_| has_run)
                .map(|own| std::slice::from_raw_parts(own.code, own.word_count).to_vec());
            destroy_binary(binary);
            destroy(optimizer);
            output
        };
        output.ok_or(MESSAGE.take().unwrap_or_default())
    }
}
