//! The rule engine: rule files, checks and the functions they call.
