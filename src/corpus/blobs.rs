//! The large data that the build wrote with `Output::blob`, one static for each.

/// The assembler includes the file. `include_bytes!` would cost every compile seconds and triple the library's size.
#[cfg(target_os = "linux")]
macro_rules! blob {
    ($name:ident, $module:ident, $length:literal, $path:literal, $directive:literal) => {
        pub static $name: &[u8] = &$module::BYTES;

        #[expect(unsafe_code)]
        mod $module {
            std::arch::global_asm!(
                concat!(".pushsection .rodata.hardpan_", stringify!($module), ",\"a\""),
                ".balign 64",
                concat!(".globl hardpan_", stringify!($module)),
                concat!(".hidden hardpan_", stringify!($module)),
                concat!("hardpan_", stringify!($module), ":"),
                $directive,
                ".popsection",
                options(raw)
            );

            // SAFETY: the symbol above is read-only and has the file's length.
            unsafe extern "C" {
                #[link_name = concat!("hardpan_", stringify!($module))]
                pub safe static BYTES: [u8; $length];
            }
        }
    };
}

#[cfg(not(target_os = "linux"))]
macro_rules! blob {
    ($name:ident, $module:ident, $length:literal, $path:literal, $directive:literal) => {
        pub static $name: &[u8] = &$module::BYTES.0;

        mod $module {
            #[repr(align(64))]
            pub struct Aligned(pub [u8; $length]);
            pub static BYTES: Aligned = Aligned(*include_bytes!($path));
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/blobs.rs"));

/// Gives back the memory of the runtime, the model and the tokenizer, once loading has copied what it needs from them.
pub fn release_loaded() {
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code)]
    for blob in [RUNTIME, MODEL, TOKENIZER] {
        const LARGEST_PAGE: usize = 64 << 10;
        const MADV_DONTNEED: i32 = 4;
        unsafe extern "C" {
            fn madvise(start: *const u8, length: usize, advice: i32) -> i32;
        }
        let pages = &blob[blob.as_ptr().align_offset(LARGEST_PAGE)..];
        // SAFETY: these are whole, read-only pages of the executable's file, so a later read fetches the same bytes.
        unsafe { madvise(pages.as_ptr(), pages.len() - pages.len() % LARGEST_PAGE, MADV_DONTNEED) };
    }
}
