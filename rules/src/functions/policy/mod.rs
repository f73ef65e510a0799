//! Analysis of IAM-language policies.

use hardpan_iac::Value;
use hardpan_iac::eval::Result;

use crate::Subject;

pub(crate) fn groups() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    std::iter::empty()
}

pub(super) fn call(_subject: &Subject, _name: &str, _args: &[Value]) -> Option<Result<Value>> {
    None
}
