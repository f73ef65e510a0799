//! The report capability.
