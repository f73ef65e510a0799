//! The corpus that the build embeds.
