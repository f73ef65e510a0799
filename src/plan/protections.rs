//! Changes that take a safeguard away.

use hardpan_iac::Value;
use hardpan_iac::plan::{Action, Change};
use rustc_hash::{FxHashMap, FxHashSet};

/// Resources whose whole job is to protect something.
const SAFEGUARDS: &str = "s3_bucket_public_access_block s3_account_public_access_block s3_bucket_versioning \
    s3_bucket_server_side_encryption_configuration s3_bucket_object_lock_configuration s3_bucket_replication_configuration \
    s3_bucket_logging ebs_encryption_by_default ebs_snapshot_block_public_access ec2_image_block_public_access cloudtrail \
    flow_log guardduty_detector securityhub_account macie2_account inspector2_enabler accessanalyzer_analyzer \
    config_configuration_recorder backup_plan backup_selection backup_vault_lock_configuration efs_backup_policy \
    dlm_lifecycle_policy wafv2_web_acl wafv2_web_acl_association shield_protection networkfirewall_firewall \
    organizations_policy_attachment iam_account_password_policy secretsmanager_secret_rotation \
    config_configuration_recorder_status organizations_policy wafv2_web_acl_logging_configuration \
    db_instance_automated_backups_replication vpc_block_public_access_options backup_vault_policy";
/// Parts of the paths of settings that protect while they are on.
const PROTECT_WHEN_ON: &str = "deletion_protection delete_protection termination_protection disable_api_termination encrypt \
    block_public ignore_public restrict_public key_rotation multi_az logging log_file_validation enforce_https versioning \
    point_in_time_recovery backup_policy object_lock access_logs mfa_configuration http_tokens require_tls \
    automatic_failover multi_region_trail";
/// The names of a resource's main switch.
const SWITCHES: &str = "enable enabled is_enabled status";
const PROTECT_WHEN_OFF: &str =
    "force_destroy force_delete skip_final_snapshot publicly_accessible delete_automated_backups delete_on_termination";
const PROTECT_WHEN_SET: &str = "kms_key_id kms_key_arn kms_master_key_id permissions_boundary web_acl_id enabled_cloudwatch_logs_exports enabled_cluster_log_types";
const PROTECT_FOR_LONGER: &str = "backup_retention_period retention_in_days snapshot_retention_limit deletion_window_in_days \
    recovery_window_in_days automated_snapshot_retention_period automatic_backup_retention_days recovery_period_in_days \
    retention_period message_retention_seconds";
/// The attributes that say what a safeguard is for.
const SUBJECTS: &str = "bucket resource_arn file_system_id vpc_id secret_id target_id backup_vault_name";
/// Types whose IDs are unique across regions and accounts, and the attribute by which their safeguards name them.
const GUARDED: [(&str, &str); 3] = [
    ("aws_s3_bucket", "bucket"),
    ("aws_efs_file_system", "file_system_id"),
    ("aws_secretsmanager_secret", "secret_id"),
];

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// What a plan deletes, as the attribute and the ID by which a safeguard would name it.
pub(super) type Deleted = FxHashSet<(&'static str, String)>;

pub(super) fn deleted(changes: &[Change]) -> Deleted {
    let named = |change: &Change| {
        let (_, attribute) = GUARDED.iter().find(|(kind, _)| change.kind == *kind)?;
        Some((*attribute, change.before.get("id")?.as_str()?.to_owned()))
    };
    changes.iter().filter(|change| change.action == Action::Delete && !change.deposed).filter_map(named).collect()
}

/// What the change weakens, one sentence each.
pub(super) fn removed_by(change: &Change, deleted: &Deleted) -> Vec<String> {
    let kind = change.kind.strip_prefix("aws_").unwrap_or_default();
    let is_safeguard = listed(SAFEGUARDS, kind);
    let mut removed = Vec::new();
    let is_deleted = |&(_, name): &(&str, &'static str)| {
        change.before.get(name).and_then(|id| id.to_text()).is_some_and(|id| deleted.contains(&(name, id.to_string())))
    };
    // A safeguard that goes with what it guards is no news.
    if change.action == Action::Delete && GUARDED.iter().any(is_deleted) {
        return removed;
    }
    if change.action == Action::Delete && is_safeguard {
        return vec!["this safeguard is deleted".to_owned()];
    }
    if change.action == Action::Update || change.action.replaces() {
        let is_update = change.action == Action::Update;
        let comparison = Comparison { is_update, has_switch: is_safeguard || kind.starts_with("kms_") };
        comparison.compare("", &change.before, &change.after, &mut removed);
    }
    if is_safeguard && change.action.destroys() {
        let text = |side: &Value, name: &str| side.get(name).and_then(|value| value.to_text());
        let is_moved = |name: &&str| {
            text(&change.before, name).zip(text(&change.after, name)).is_some_and(|(old, new)| old != new)
        };
        removed
            .extend(SUBJECTS.split(' ').find(is_moved).map(|name| format!("this safeguard moves to another {name}")));
    }
    if change.action != Action::Forget && kind.ends_with("_policy") {
        let after = if change.action == Action::Delete { Some(0) } else { denials(&change.after) };
        if denials(&change.before).zip(after).is_some_and(|(before, after)| after < before) {
            removed.push("a Deny statement is removed".to_owned());
        }
    }
    removed
}

/// How many statements of a resource's policy deny, if it can be read.
fn denials(resource: &Value) -> Option<usize> {
    let policy: serde_json::Value = serde_json::from_str(resource.get("policy")?.as_str()?).ok()?;
    let statements = policy["Statement"].as_array().map_or(std::slice::from_ref(&policy["Statement"]), Vec::as_slice);
    Some(statements.iter().filter(|statement| statement["Effect"] == "Deny").count())
}

struct Comparison {
    /// A replacement leaves what is not set for AWS to compute, so only an update shows that a value is gone.
    is_update: bool,
    /// The resource protects only while it is enabled.
    has_switch: bool,
}

impl Comparison {
    fn compare(&self, path: &str, before: &Value, after: &Value, removed: &mut Vec<String>) {
        if before.order(after).is_eq() {
            return;
        }
        // Blocks can be paired with their successors for certain only by their IDs, or if there is just one.
        if [before, after].iter().any(|side| side.as_slice().is_some_and(|blocks| blocks.len() > 1)) {
            let id = |block: &Value| block.get("id")?.to_text();
            let successors: FxHashMap<_, _> = after.items().filter_map(|new| Some((id(&new)?, new))).collect();
            for (id, old) in before.items().filter_map(|old| Some((id(&old)?, old))) {
                successors.get(&id).into_iter().for_each(|new| self.compare(path, &old, new, removed));
            }
        }
        let single = |value: &Value| match value.as_slice() {
            Some([]) => Value::default(),
            Some([_]) => value.items().next().unwrap_or_default(),
            _ => value.clone(),
        };
        let (before, after) = (single(before), single(after));
        if after.is_unknown() || after.as_slice().is_some() || before.origin.sensitive || path.starts_with("tags") {
            return;
        }
        for (name, inner) in before.entries() {
            let path = if path.is_empty() { name.to_string() } else { format!("{path}.{name}") };
            self.compare(&path, &inner, &after.get(&name).unwrap_or_default(), removed);
        }
        removed.extend(self.weakening(path, &before, &after).map(|how| format!("{path} {how}")));
    }

    fn weakening(&self, path: &str, before: &Value, after: &Value) -> Option<String> {
        let name = path.rsplit('.').next()?;
        if listed(PROTECT_WHEN_SET, name) {
            let is_gone = after.is_null() || after.as_str() == Some("");
            let was_set = before.presence() == Some(true) && before.as_str() != Some("");
            return (self.is_update && was_set && is_gone).then(|| "is removed".to_owned());
        }
        if listed(PROTECT_WHEN_OFF, name) {
            return (is_on(before) == Some(false) && is_on(after) == Some(true)).then(|| "is switched on".to_owned());
        }
        let is_expiry = ["expiration.days", "expiration.noncurrent_days"].iter().any(|end| path.ends_with(end));
        if is_expiry || listed(PROTECT_FOR_LONGER, name) {
            let zero_is_for_ever = is_expiry || name == "retention_in_days";
            let days =
                |value: &Value| value.to_number().map(|n| if n == 0.0 && zero_is_for_ever { f64::INFINITY } else { n });
            let shown = |days: f64| if days.is_finite() { days.to_string() } else { "for ever".to_owned() };
            let (from, to) = (days(before)?, days(after)?);
            return (to < from).then(|| format!("falls from {} to {to}", shown(from)));
        }
        let protects =
            PROTECT_WHEN_ON.split(' ').any(|part| path.contains(part)) || self.has_switch && listed(SWITCHES, path);
        // Deletion protection is off unless it is set.
        let is_unset = after.is_null() && (self.is_update || name == "deletion_protection");
        let is_off = is_unset || is_on(after) == Some(false);
        (protects && is_on(before) == Some(true) && is_off).then(|| "is switched off".to_owned())
    }
}

fn is_on(value: &Value) -> Option<bool> {
    value.to_bool().or_else(|| Some(listed("enabled active on required", &value.as_str()?.to_lowercase())))
}
