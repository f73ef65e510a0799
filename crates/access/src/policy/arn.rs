//! ARNs and account IDs as policies write them, with wildcards and unknown pieces.

use hardpan_model::value::text::HOLE;

use crate::symbols::{self, ACCOUNT};

const ACCOUNT_ID_LENGTH: usize = 12;

/// The fields of `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE` that say whose and which it is.
pub struct Arn<'a> {
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut fields = text.strip_prefix("arn:")?.splitn(5, ':');

        // In `arn:aws:iam::*` the `*` stands for the missing fields too. After an unknown piece, they may be in that.
        let missing = if text.ends_with('*') && !text.contains(HOLE) {
            "*"
        } else {
            ""
        };

        let _partition = fields.next();
        let service = fields.next().unwrap_or(missing);
        let region = fields.next().unwrap_or(missing);
        let account = fields.next().unwrap_or(missing);
        let resource = fields.next().unwrap_or(missing);
        Some(Self {
            service,
            region,
            account,
            resource,
        })
    }

    /// As [`Self::parse`] for text with symbols, unless it is unclear where its fields are.
    pub fn parse_whole(text: &'a str) -> Option<Self> {
        let has_all_fields = text.bytes().filter(|&byte| byte == b':').nth(4).is_some();
        if has_all_fields || (text.ends_with(":*") && !text.contains(symbols::is_unknown)) {
            Self::parse(text)
        } else {
            None
        }
    }

    /// Whether things in any account fit it. A bucket's ARN has no account, so there its name decides.
    pub fn spans_accounts(&self) -> bool {
        let is_bucket = self.service == "s3" && !self.resource.starts_with("accesspoint");
        if is_bucket && self.account.starts_with('*') || self.account.is_empty() {
            return self.resource.starts_with('*');
        }
        self.account.starts_with('*')
    }
}

pub fn is_account_id(text: &str) -> bool {
    text.len() == ACCOUNT_ID_LENGTH && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The account that a principal with symbols names, if it names a whole one.
pub fn whole_account(principal: &str) -> Option<&str> {
    match Arn::parse(principal) {
        Some(arn) if arn.resource == "root" => Some(arn.account),
        None if principal == ACCOUNT || is_account_id(principal) => Some(principal),
        _ => None,
    }
}

/// The account that a principal or an ARN names by a number written in the code.
pub fn literal_account(text: &str) -> Option<&str> {
    let account = Arn::parse(text).map_or(text, |arn| arn.account);
    is_account_id(account).then_some(account)
}

/// Whether a principal is a whole account, as against one identity in it.
pub fn is_account(principal: &str) -> bool {
    match Arn::parse(principal) {
        Some(arn) => arn.resource == "root",
        None => literal_account(principal).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_name_pins_an_arn_without_an_account() {
        let spans = |text| Arn::parse(text).is_some_and(|arn| arn.spans_accounts());
        assert!(spans("arn:aws:iam::*"));
        assert!(spans("arn:aws:sns:*:*:orders"));
        assert!(spans("arn:aws:s3:::*"));
        assert!(!spans("arn:aws:s3:::orders/*"));
        assert!(!spans("arn:aws:s3:*:*:orders"));
        assert!(!spans("arn:aws:sns:*:111122223333:*"));
    }
}
