//! The eval capability.
