//! BM25 over an index that is built once and read in place. A document is known by its position.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    Directory, DirectoryLock, FileHandle, Lock, OwnedBytes, RamDirectory, WatchCallback, WatchHandle, WritePtr,
};
use tantivy::query::{Bm25StatisticsProvider, EnableScoring, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, ReloadPolicy, Searcher, TantivyDocument, Term};

use crate::records;

const WRITER_MEMORY: usize = 50_000_000;

pub struct Bm25(Searcher);

impl Bm25 {
    /// Builds an index as the bytes that [`Bm25::view`] reads. A document is the terms of each of its fields.
    pub fn build<const FIELDS: usize>(documents: impl IntoIterator<Item = [Vec<String>; FIELDS]>) -> Result<Vec<u8>> {
        let directory = RamDirectory::create();
        let joined = documents.into_iter().map(|fields| fields.map(|terms| terms.join(" ")));
        let index = Self::write(joined, directory.clone())?;
        let mut files = BTreeMap::new();
        for path in index.directory().list_managed_files() {
            if directory.exists(&path)? {
                files.insert(path.to_string_lossy().into_owned(), directory.atomic_read(&path)?);
            }
        }
        records::encode(&files)
    }

    /// An index for this process only. A field is its terms, joined by spaces.
    pub fn in_memory<const FIELDS: usize>(
        documents: impl IntoIterator<Item = [impl AsRef<str>; FIELDS]>,
    ) -> Result<Self> {
        Self::open(&Self::write(documents, RamDirectory::create())?)
    }

    fn write<const FIELDS: usize>(
        documents: impl IntoIterator<Item = [impl AsRef<str>; FIELDS]>,
        directory: RamDirectory,
    ) -> Result<Index> {
        let indexing = TextFieldIndexing::default().set_tokenizer("whitespace");
        let options =
            TextOptions::default().set_indexing_options(indexing.set_index_option(IndexRecordOption::WithFreqs));
        let mut schema = Schema::builder();
        let fields: Vec<Field> =
            (0..FIELDS).map(|n| schema.add_text_field(&format!("f{n}"), options.clone())).collect();

        let builder = Index::builder().schema(schema.build());
        let mut writer = builder.single_segment_index_writer(directory, WRITER_MEMORY)?;
        for terms in documents {
            let mut document = TantivyDocument::new();
            fields.iter().zip(terms).for_each(|(&field, terms)| document.add_text(field, terms.as_ref()));
            writer.add_document(document)?;
        }
        Ok(writer.finalize()?)
    }

    pub fn view(bytes: &'static [u8]) -> Result<Self> {
        Self::open(&Index::open(StaticDirectory(records::decode(bytes)?))?)
    }

    fn open(index: &Index) -> Result<Self> {
        Ok(Self(index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher()))
    }

    /// Every document's score: the sum over terms and fields, with one weight a field.
    pub fn scores(&self, terms: &[String], weights: &[f32]) -> Result<Vec<f32>> {
        self.score(terms, weights, &self.0)
    }

    /// Scores that compare with those of another index with the same fields, however few documents this one has.
    pub fn scores_beside(&self, other: &Self, terms: &[String], weights: &[f32]) -> Result<Vec<f32>> {
        self.score(terms, weights, &Pooled(&self.0, &other.0))
    }

    fn score(&self, terms: &[String], weights: &[f32], statistics: &dyn Bm25StatisticsProvider) -> Result<Vec<f32>> {
        let mut scores = vec![0.0; self.0.num_docs() as usize];
        for (field, weight) in (0..).map(Field::from_field_id).zip(weights) {
            for term in terms {
                let query = TermQuery::new(Term::from_field_text(field, term), IndexRecordOption::WithFreqs);
                let matches = query.weight(EnableScoring::enabled_from_statistics_provider(statistics, &self.0))?;
                // There is one segment, so its document numbers are the positions.
                for segment in self.0.segment_readers() {
                    matches.for_each(segment, &mut |document, score| scores[document as usize] += weight * score)?;
                }
            }
        }
        Ok(scores)
    }
}

struct Pooled<'a>(&'a Searcher, &'a Searcher);

impl Bm25StatisticsProvider for Pooled<'_> {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        Ok(self.0.total_num_tokens(field)? + self.1.total_num_tokens(field)?)
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        Ok(self.0.num_docs() + self.1.num_docs())
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        Ok(self.0.doc_freq(term)? + self.1.doc_freq(term)?)
    }
}

#[derive(Clone, Debug)]
struct StaticDirectory(BTreeMap<&'static str, &'static [u8]>);

impl StaticDirectory {
    fn file(&self, path: &Path) -> Result<&'static [u8], OpenReadError> {
        let found = path.to_str().and_then(|name| self.0.get(name));
        found.copied().ok_or_else(|| OpenReadError::FileDoesNotExist(path.to_owned()))
    }
}

fn read_only() -> io::Error {
    io::ErrorKind::ReadOnlyFilesystem.into()
}

impl Directory for StaticDirectory {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        Ok(Arc::new(OwnedBytes::new(self.file(path)?)))
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.file(path).is_ok())
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        Ok(self.file(path)?.to_vec())
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::IoError { io_error: Arc::new(read_only()), filepath: path.to_owned() })
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(read_only(), path.to_owned()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Err(read_only())
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn acquire_lock(&self, _: &Lock) -> Result<DirectoryLock, LockError> {
        Ok(Box::new(()).into())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
