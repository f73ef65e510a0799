//! Changes that take a safeguard away.

use hardpan_iac::Value;
use hardpan_iac::plan::{Action, Change};

/// Resources whose whole job is to protect something.
const SAFEGUARDS: &str = "s3_bucket_public_access_block s3_account_public_access_block s3_bucket_versioning \
    s3_bucket_server_side_encryption_configuration s3_bucket_object_lock_configuration s3_bucket_replication_configuration \
    s3_bucket_logging ebs_encryption_by_default ebs_snapshot_block_public_access ec2_image_block_public_access cloudtrail \
    flow_log guardduty_detector securityhub_account macie2_account inspector2_enabler accessanalyzer_analyzer \
    config_configuration_recorder backup_plan backup_selection backup_vault_lock_configuration efs_backup_policy \
    dlm_lifecycle_policy wafv2_web_acl wafv2_web_acl_association shield_protection networkfirewall_firewall \
    organizations_policy_attachment iam_account_password_policy secretsmanager_secret_rotation";
/// Parts of the paths of settings that protect while they are on.
const PROTECT_WHEN_ON: &str = "deletion_protection delete_protection termination_protection disable_api_termination encrypt \
    block_public ignore_public restrict_public key_rotation multi_az logging log_file_validation enforce_https versioning \
    point_in_time_recovery backup_policy object_lock";
const PROTECT_WHEN_OFF: [&str; 4] = ["force_destroy", "force_delete", "skip_final_snapshot", "publicly_accessible"];
const PROTECT_WHEN_SET: [&str; 5] =
    ["kms_key_id", "kms_key_arn", "kms_master_key_id", "permissions_boundary", "web_acl_id"];
const PROTECT_FOR_LONGER: [&str; 4] =
    ["backup_retention_period", "retention_in_days", "snapshot_retention_limit", "deletion_window_in_days"];

/// What the change weakens, one sentence each.
pub(super) fn removed_by(change: &Change) -> Vec<String> {
    let is_safeguard = |name| SAFEGUARDS.split(' ').any(|other| other == name);
    let mut removed = Vec::new();
    if change.action == Action::Delete && change.kind.strip_prefix("aws_").is_some_and(is_safeguard) {
        removed.push("this safeguard is deleted".to_owned());
    } else if change.action == Action::Update || change.action.replaces() {
        compare("", &change.before, &change.after, change.action == Action::Update, &mut removed);
    }
    removed
}

fn compare(path: &str, before: &Value, after: &Value, is_update: bool, removed: &mut Vec<String>) {
    // Only a single block can be paired with its successor for certain.
    let single =
        |value: &Value| value.items().next().filter(|_| value.items().len() == 1).unwrap_or_else(|| value.clone());
    let (before, after) = (single(before), single(after));
    if after.is_unknown() || after.as_slice().is_some() || before.origin.sensitive || path.starts_with("tags") {
        return;
    }
    for (name, inner) in before.entries() {
        let path = if path.is_empty() { name.to_string() } else { format!("{path}.{name}") };
        compare(&path, &inner, &after.get(&name).unwrap_or_default(), is_update, removed);
    }
    removed.extend(weakening(path, &before, &after, is_update).map(|how| format!("{path} {how}")));
}

fn weakening(path: &str, before: &Value, after: &Value, is_update: bool) -> Option<String> {
    let name = path.rsplit('.').next()?;
    let is_on = |value: &Value| value.to_bool().or_else(|| Some(value.as_str()?.eq_ignore_ascii_case("enabled")));
    if PROTECT_WHEN_SET.contains(&name) {
        // A replacement leaves these for AWS to compute, so only an update shows that one is gone.
        return (is_update && before.presence() == Some(true) && after.is_null()).then(|| "is removed".to_owned());
    }
    if PROTECT_WHEN_OFF.contains(&name) {
        return (is_on(before) == Some(false) && is_on(after) == Some(true)).then(|| "is switched on".to_owned());
    }
    if PROTECT_FOR_LONGER.contains(&name) {
        // For a log group, zero is for ever.
        let days = |value: &Value| {
            value.to_number().map(|n| if n == 0.0 && name == "retention_in_days" { f64::INFINITY } else { n })
        };
        let shown = |days: f64| if days.is_finite() { days.to_string() } else { "for ever".to_owned() };
        let (from, to) = (days(before)?, days(after)?);
        return (to < from).then(|| format!("falls from {} to {to}", shown(from)));
    }
    let protects = PROTECT_WHEN_ON.split(' ').any(|part| path.contains(part));
    (protects && is_on(before) == Some(true) && is_on(after) == Some(false)).then(|| "is switched off".to_owned())
}
