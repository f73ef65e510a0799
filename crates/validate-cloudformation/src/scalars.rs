//! Holds a string, number or boolean against its shape.

use hardpan_model::invalid::rules;
use hardpan_model::secrets::is_secret_name;
use hardpan_schemas::cloudformation::{Kind, Shape};
use hardpan_syntax::Scalar;
use hardpan_syntax::node::Node;

use crate::calls::literal;
use crate::dialect::has_placeholder;
use crate::fault::{Fault, listed, quoted};
use crate::faults::Faults;
use crate::patterns;

/// How the names of properties end whose values change too often for a schema's list. Rules check those.
const CATALOGUED: [&str; 5] = [
    "InstanceType",
    "InstanceTypes",
    "InstanceClass",
    "NodeType",
    "EngineVersion",
];
/// A longer value is not quoted.
const MAX_VALUE_BYTES: usize = 40;
/// Formats whose values have a fixed start.
const PREFIXES: [(&str, &str); 5] = [
    ("AWS::EC2::VPC.Id", "vpc-"),
    ("AWS::EC2::Subnet.Id", "subnet-"),
    ("AWS::EC2::Image.Id", "ami-"),
    ("AWS::ACM::Certificate.Arn", "arn:"),
    ("AWS::SNS::Topic.Arn", "arn:"),
];

/// A value that is written out, and the property that it is for.
pub(crate) struct Literal<'a> {
    pub node: &'a Node,
    pub shape: &'a Shape,
    pub path: &'a str,
}

impl Literal<'_> {
    pub fn fault(&self, faults: &mut Faults) -> Option<Fault> {
        let text = self.node.as_str()?;
        if has_placeholder(text) {
            return None;
        }
        self.wrong_kind(text)
            .or_else(|| self.not_listed(text, faults))
            .or_else(|| self.out_of_range(text))
            .or_else(|| self.wrong_length(text))
            .or_else(|| self.wrong_form(text))
    }

    /// As [`Self::fault`], for a value that may stand in until another is given, and so need not look real.
    pub fn fault_of_default(&self, faults: &mut Faults) -> Option<Fault> {
        let text = literal(self.node).filter(|text| !text.is_empty() && !has_placeholder(text))?;
        let fault = self
            .not_listed(text, faults)
            .or_else(|| self.out_of_range(text))?;
        Some(fault.doubted_if(true, "if this value is used"))
    }

    fn new_fault(&self, rule: &'static str, problem: &str) -> Fault {
        let message = format!("{} {problem}", quoted(self.path));
        Fault::new(rule, self.node.written(), self.path, message)
    }

    /// CloudFormation converts between scalars where it can, so `"80"` is a number and `80` a string.
    fn wrong_kind(&self, text: &str) -> Option<Fault> {
        let shape = self.shape;
        let number = number_in(text);
        if shape.allows(Kind::String)
            || (shape.allows(Kind::Boolean) && self.node.scalar().to_bool().is_some())
            || (shape.allows(Kind::Number) && number.is_some())
            || (shape.allows(Kind::Integer) && number.is_some_and(|number| number.fract() == 0.0))
        {
            return None;
        }

        let expected = if shape.allows(Kind::Boolean) {
            "takes `true` or `false`"
        } else if shape.allows(Kind::Number) {
            "takes a number"
        } else {
            "takes a whole number"
        };
        Some(
            self.new_fault(rules::VALUE_TYPE, expected)
                .maybe_accepted_if(text.is_empty()),
        )
    }

    fn not_listed(&self, text: &str, faults: &mut Faults) -> Option<Fault> {
        let values = &self.shape.values;
        let converted = self.node.scalar().to_text();
        let number = number_in(text);
        let is_listed = values.iter().any(|value| {
            value == text
                || Some(value) == converted.as_ref()
                || (number.is_some() && number == number_in(value))
                || (self.shape.ignores_case && value.eq_ignore_ascii_case(text))
        });
        if values.is_empty() || is_listed || CATALOGUED.iter().any(|end| self.path.ends_with(end)) {
            return None;
        }

        let name = self.path.rsplit('.').next().unwrap_or_default();
        let problem = if text.is_empty() {
            "cannot be empty".to_owned()
        } else if text.len() > MAX_VALUE_BYTES || is_secret_name(name) {
            "cannot have this value".to_owned()
        } else {
            format!("cannot be {}", quoted(text))
        };

        let guess = faults.guess(text, values.iter().map(|value| value.as_str()));
        let guess = guess.filter(|guess| guess.is_near_miss() && number.is_none());
        let differs_in_case = guess.is_some_and(|guess| guess.name.eq_ignore_ascii_case(text));
        let fault = self.new_fault(rules::VALUE, &problem).on(text);
        let fault = fault
            .advising(format!("it takes {}", listed(values)))
            .suggesting(guess);
        Some(
            fault
                .maybe_accepted_if(differs_in_case || text.is_empty())
                .maybe_new_if(guess.is_none()),
        )
    }

    fn out_of_range(&self, text: &str) -> Option<Fault> {
        let number = number_in(text)?;
        let problem = match (self.shape.min, self.shape.max) {
            (Some(min), Some(max)) if number < min || number > max => {
                format!("must be from {min} to {max}")
            }
            (Some(min), None) if number < min => format!("must be at least {min}"),
            (None, Some(max)) if number > max => format!("must be at most {max}"),
            _ => return None,
        };
        // Many services take these for "none" or "all".
        let is_special = number == 0.0 || number == -1.0;
        Some(
            self.new_fault(rules::VALUE, &problem)
                .maybe_accepted_if(is_special),
        )
    }

    fn wrong_length(&self, text: &str) -> Option<Fault> {
        let length = text.chars().count() as u64;
        let problem = match (self.shape.min_length, self.shape.max_length) {
            (Some(_), _) if length == 0 => "cannot be empty".to_owned(),
            (Some(min), _) if length < min => format!("must have at least {min} characters"),
            (_, Some(max)) if length > max => {
                let problem = format!("must have at most {max} characters");
                return Some(self.new_fault(rules::VALUE, &problem));
            }
            _ => return None,
        };
        Some(
            self.new_fault(rules::VALUE, &problem)
                .maybe_accepted_if(true),
        )
    }

    fn wrong_form(&self, text: &str) -> Option<Fault> {
        if text.is_empty() {
            return None;
        }
        let format = self.shape.format.as_deref().unwrap_or_default();
        let prefix = PREFIXES.iter().find(|(other, _)| *other == format);

        let problem = match (&self.shape.pattern, prefix) {
            (Some(pattern), _) if patterns::refuses(pattern, text) => {
                format!("must match {}", quoted(pattern))
            }
            (_, Some((_, prefix)))
                if !text.starts_with(prefix) && !text.starts_with("resolve:") =>
            {
                format!("must start with `{prefix}`")
            }
            _ if matches!(format, "ipv4-network" | "ipv6-network")
                && text.parse::<ipnet::IpNet>().is_err() =>
            {
                "must be a CIDR block, such as `10.0.0.0/16`".to_owned()
            }
            _ => return None,
        };
        Some(
            self.new_fault(rules::VALUE, &problem)
                .maybe_accepted_if(true),
        )
    }
}

/// YAML 1.1 also has `1_000` and `0x1F`.
pub(crate) fn number_in(text: &str) -> Option<f64> {
    let text = text.trim();
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '+' | '.')) {
        return None;
    }
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok().map(f64::from),
        None => Scalar::parse_number(&text.replace('_', "")),
    }
}
