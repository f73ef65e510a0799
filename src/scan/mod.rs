//! The scan capability.
