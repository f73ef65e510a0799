//! The fix capability.
