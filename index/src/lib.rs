//! Pages, embeddings and search indexes, shared by the build and the binary.

pub mod page;
