//! The guard capability.
