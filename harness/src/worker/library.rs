//! The validator in a SPIRV-Tools shared library, through the C interface of `libspirv.h`.
#![expect(unsafe_code, reason = "a foreign interface")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;

use spirv_bmc_model::Target;

#[repr(C)]
struct Diagnostic {
    position: [usize; 3],
    error: *const c_char,
    is_text_source: bool,
}

type Validate = unsafe extern "C" fn(*mut c_void, *const u32, usize, *mut *mut Diagnostic) -> c_int;

const SPV_ERROR_INTERNAL: c_int = -1;

/// The message that goes with a result code. It is marked if the code says that the validator itself has failed.
pub fn marked(result: c_int, message: Option<String>) -> String {
    format!("{}{}", if result == SPV_ERROR_INTERNAL { "internal error: " } else { "" }, message.unwrap_or_default())
}

/// Lives as long as its worker process, so nothing but diagnostics is freed.
pub struct Library {
    pub version: String,
    context: *mut c_void,
    validate: Validate,
    destroy_diagnostic: unsafe extern "C" fn(*mut Diagnostic),
    _loaded: libloading::Library,
}

impl Library {
    pub fn open(path: &Path, target: Target) -> Result<Library, Box<dyn std::error::Error>> {
        let target_name = CString::new(target.name())?;
        // SAFETY: the user named this library for us to run, and each signature is that of `libspirv.h`.
        unsafe {
            let loaded = libloading::Library::new(path)?;
            let version = loaded.get::<unsafe extern "C" fn() -> *const c_char>(b"spvSoftwareVersionString")?();
            let mut env = 0;
            if !loaded.get::<unsafe extern "C" fn(*const c_char, *mut c_int) -> bool>(b"spvParseTargetEnv")?(
                target_name.as_ptr(),
                &mut env,
            ) {
                return Err(format!("it does not know the target {}", target.name()).into());
            }
            Ok(Library {
                version: CStr::from_ptr(version).to_string_lossy().into(),
                context: loaded.get::<unsafe extern "C" fn(c_int) -> *mut c_void>(b"spvContextCreate")?(env),
                validate: *loaded.get(b"spvValidateBinary")?,
                destroy_diagnostic: *loaded.get(b"spvDiagnosticDestroy")?,
                _loaded: loaded,
            })
        }
    }

    /// The message, if the module is rejected.
    pub fn rejection(&self, words: &[u32]) -> Option<String> {
        let mut diagnostic = std::ptr::null_mut();
        // SAFETY: the context and the words are live, and a diagnostic is ours to read and to destroy.
        unsafe {
            let result = (self.validate)(self.context, words.as_ptr(), words.len(), &mut diagnostic);
            let message = diagnostic.as_ref().map(|found| CStr::from_ptr(found.error).to_string_lossy().into_owned());
            (self.destroy_diagnostic)(diagnostic);
            (result != 0).then(|| marked(result, message))
        }
    }
}
