//! The diagnose capability.
