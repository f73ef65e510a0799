//! The corpus that the build embeds. Nothing here loads the model or an index, so a scan can afford all of it.

use std::ffi::OsStr;
use std::sync::{LazyLock, OnceLock};

use hardpan_index::page;
use hardpan_index::records::{Lookup, PageRecord};
use include_dir::{Dir, DirEntry, include_dir};

/// Decodes a table that the build wrote with `Output::table`.
macro_rules! table {
    ($name:literal) => {
        hardpan_index::records::decode(include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".bin")))
            .expect("the build wrote this table")
    };
}
pub(crate) use table;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/corpus");

static PAGES: LazyLock<Vec<Page>> = LazyLock::new(|| {
    let records: Vec<PageRecord> = table!("pages");
    records.into_iter().map(|record| Page { record, text: OnceLock::new() }).collect()
});
static NAMES: LazyLock<Lookup> = LazyLock::new(|| table!("names"));
static LABELS: LazyLock<Lookup> = LazyLock::new(|| table!("labels"));

#[derive(Debug)]
pub struct Page {
    record: PageRecord<'static>,
    text: OnceLock<&'static str>,
}

impl Page {
    pub fn id(&self) -> &'static str {
        self.record.id
    }

    /// `rules`, `modules`, `host` or the folder under guidance/.
    pub fn source(&self) -> &'static str {
        self.record.source
    }

    pub fn title(&self) -> &'static str {
        self.record.title
    }

    /// Relative to corpus/.
    pub fn path(&self) -> &'static str {
        self.record.path
    }

    /// The whole file, with its front matter.
    pub fn text(&self) -> &'static str {
        let read = || str::from_utf8(file(self.path())?).ok();
        self.text.get_or_init(|| read().expect("the build read this page"))
    }

    pub fn front(&self) -> page::FrontMatter {
        hardpan_index::records::decode(self.record.front).expect("the build wrote this record")
    }

    pub fn body(&self) -> &'static str {
        page::split(self.text()).map_or("", |(_, body)| body)
    }
}

/// Every page, in the order of their paths.
pub fn pages() -> &'static [Page] {
    &PAGES
}

/// The page with this ID or alias, ignoring case. Trivy's `AVD-AWS-0089` is `AWS-0089`.
pub fn find(name: &str) -> Option<&'static Page> {
    let name = name.to_lowercase();
    look_up(&NAMES, &name).next().or_else(|| look_up(&NAMES, name.strip_prefix("avd-")?).next())
}

/// The rules that have a check block with this label: a resource type, an `@group` or `*`.
pub fn rules_labelled(label: &str) -> impl Iterator<Item = &'static Page> + use<> {
    look_up(&LABELS, label)
}

/// Any file under corpus/, by its path from there.
pub fn file(path: &str) -> Option<&'static [u8]> {
    // `Dir::get_file` compares every path in the tree, but each folder's entries are sorted.
    let child = |folder: &Dir<'static>, name: &str| {
        let entries = folder.entries();
        entries.get(entries.binary_search_by(|entry| entry.path().file_name().cmp(&Some(OsStr::new(name)))).ok()?)
    };
    let mut names = path.split('/');
    let name = names.next_back()?;
    let folder = names.try_fold(&FILES, |folder, name| child(folder, name).and_then(DirEntry::as_dir))?;
    Some(child(folder, name)?.as_file()?.contents())
}

fn look_up(table: &'static Lookup, key: &str) -> impl Iterator<Item = &'static Page> + use<> {
    let matches = &table[table.partition_point(|(other, _)| *other < key)..];
    let matches = &matches[..matches.partition_point(|(other, _)| *other == key)];
    matches.iter().map(|&(_, page)| &pages()[page])
}

/// The large data that the build wrote with `Output::blob`, one static for each.
pub(crate) mod blobs {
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

    /// Gives back the memory of the runtime and the model, once loading has copied what it needs from them.
    pub fn release_loaded() {
        #[cfg(target_os = "linux")]
        #[expect(unsafe_code)]
        for blob in [RUNTIME, MODEL] {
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_page_is_found_by_its_names_path_and_labels() {
        for page in pages() {
            let (front, body) = page::parse(page.text()).unwrap();
            assert_eq!((front.title.as_str(), body), (page.title(), page.body()));
            for name in front.aliases.iter().map(String::as_str).chain([page.id()]) {
                assert_eq!(find(&name.to_uppercase()).map(Page::id), Some(page.id()));
            }
            for label in page::check_labels(body).into_iter().filter(|_| page.source() == "rules") {
                assert_eq!(rules_labelled(label).filter(|rule| rule.id() == page.id()).count(), 1);
            }
        }
        assert!(find("no-such-page").is_none() && file("guidance").is_none() && file("../Cargo.toml").is_none());
    }
}
