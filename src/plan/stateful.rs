//! Resource types that hold data which applying again cannot bring back.

use std::sync::LazyLock;

use hardpan_iac::plan::Change;
use rustc_hash::FxHashMap;

const HOLDERS: [(&str, &str); 19] = [
    (
        "a database",
        "db_instance rds_cluster rds_global_cluster docdb_cluster docdbelastic_cluster neptune_cluster neptunegraph_graph \
         dsql_cluster redshift_cluster redshiftserverless_namespace memorydb_cluster qldb_ledger lightsail_database \
         timestreamwrite_database timestreaminfluxdb_db_instance simpledb_domain",
    ),
    (
        "a key, and so all that it encrypts or signs",
        "kms_key kms_external_key kms_replica_key cloudhsm_v2_cluster acmpca_certificate_authority",
    ),
    (
        "a table",
        "dynamodb_table dynamodb_global_table keyspaces_table keyspaces_keyspace timestreamwrite_table s3tables_table",
    ),
    ("a search index", "opensearch_domain elasticsearch_domain opensearchserverless_collection kendra_index"),
    ("a volume", "ebs_volume lightsail_disk fsx_ontap_volume fsx_openzfs_volume"),
    (
        "a file system",
        "efs_file_system fsx_lustre_file_system fsx_ontap_file_system fsx_openzfs_file_system fsx_windows_file_system",
    ),
    ("a bucket", "s3_bucket s3_directory_bucket s3tables_table_bucket s3control_bucket lightsail_bucket"),
    (
        "a backup",
        "backup_vault glacier_vault db_snapshot db_cluster_snapshot docdb_cluster_snapshot neptune_cluster_snapshot \
         ebs_snapshot ebs_snapshot_copy redshift_cluster_snapshot backup_logically_air_gapped_vault db_snapshot_copy \
         rds_cluster_snapshot_copy redshiftserverless_snapshot memorydb_snapshot fsx_backup fsx_openzfs_snapshot ami ami_copy \
         ami_from_instance",
    ),
    ("a secret", "secretsmanager_secret"),
    ("a stack, with any data that its resources hold", "cloudformation_stack cloudformation_stack_set_instance"),
    ("an account, with all that is in it", "organizations_account"),
    ("a cluster, with all that is in it", "eks_cluster emr_cluster"),
    ("a DNS zone and its name servers", "route53_zone"),
    (
        "a repository",
        "ecr_repository ecrpublic_repository codecommit_repository codeartifact_repository codeartifact_domain",
    ),
    ("user accounts", "cognito_user_pool cognito_identity_pool directory_service_directory"),
    ("unread messages", "sqs_queue kinesis_stream msk_cluster msk_serverless_cluster mq_broker"),
    ("logs", "cloudwatch_log_group cloudtrail_event_data_store prometheus_workspace"),
    ("a cache", "elasticache_cluster elasticache_replication_group elasticache_serverless_cache"),
    (
        "an instance's disks",
        "instance spot_instance_request lightsail_instance workspaces_workspace sagemaker_notebook_instance",
    ),
];

/// What is lost with the resource, if anything is.
pub fn data_held_by(change: &Change) -> Option<&'static str> {
    let is_secure = || change.before.get("type").is_some_and(|kind| kind.as_str() == Some("SecureString"));
    let by_type = HOLDERS.get(rank(&change.kind)).map(|(what, _)| *what);
    by_type.or_else(|| (change.kind == "aws_ssm_parameter" && is_secure()).then_some("a secret"))
}

/// Sorts the gravest loss first, and types that hold no data last.
pub(super) fn rank(kind: &str) -> usize {
    static RANKS: LazyLock<FxHashMap<&str, usize>> = LazyLock::new(|| {
        HOLDERS.iter().zip(0..).flat_map(|((_, names), rank)| names.split(' ').map(move |name| (name, rank))).collect()
    });
    kind.strip_prefix("aws_").and_then(|name| RANKS.get(name)).copied().unwrap_or(HOLDERS.len())
}
