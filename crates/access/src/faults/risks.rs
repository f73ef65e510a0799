//! The actions that are dangerous when they reach every resource.

/// An action, on all resources of one kind.
#[derive(Clone, Copy)]
pub struct Permission {
    pub action: &'static str,
    /// As AWS's reference of the service names it, such as `role`. Empty for all resources of the service.
    pub resource_type: &'static str,
}

impl Permission {
    const fn new(action: &'static str, resource_type: &'static str) -> Self {
        Self {
            action,
            resource_type,
        }
    }

    pub fn service(self) -> &'static str {
        self.action.split(':').next().unwrap_or_default()
    }
}

pub const PASS_ROLE: Permission = Permission::new("iam:PassRole", "role");

/// Each lets an identity gain further permissions by itself.
pub const ESCALATE_ALONE: &[Permission] = &[
    Permission::new("iam:AttachUserPolicy", "user"),
    Permission::new("iam:AttachGroupPolicy", "group"),
    Permission::new("iam:AttachRolePolicy", "role"),
    Permission::new("iam:PutUserPolicy", "user"),
    Permission::new("iam:PutGroupPolicy", "group"),
    Permission::new("iam:PutRolePolicy", "role"),
    Permission::new("iam:CreatePolicyVersion", "policy"),
    Permission::new("iam:SetDefaultPolicyVersion", "policy"),
    Permission::new("iam:AddUserToGroup", "group"),
    Permission::new("iam:CreateLoginProfile", "user"),
    Permission::new("iam:UpdateLoginProfile", "user"),
    Permission::new("iam:UpdateAssumeRolePolicy", "role"),
    Permission::new("iam:UpdateSAMLProvider", "saml-provider"),
    Permission::new("sso:CreateAccountAssignment", ""),
    Permission::new("sso:AttachManagedPolicyToPermissionSet", ""),
    Permission::new("sso:PutInlinePolicyToPermissionSet", ""),
];

/// Each starts code of the caller's choice under a role that it passes.
pub const ESCALATE_WITH_PASS_ROLE: &[Permission] = &[
    Permission::new("ec2:RunInstances", "instance"),
    Permission::new("ec2:RequestSpotInstances", ""),
    Permission::new("ec2:AssociateIamInstanceProfile", "instance"),
    Permission::new("lambda:CreateFunction", "function"),
    Permission::new("lambda:UpdateFunctionConfiguration", "function"),
    Permission::new("cloudformation:CreateStack", "stack"),
    Permission::new("cloudformation:UpdateStack", "stack"),
    Permission::new("cloudformation:CreateStackSet", "stackset"),
    Permission::new("glue:CreateDevEndpoint", "devendpoint"),
    Permission::new("glue:CreateJob", "job"),
    Permission::new("glue:UpdateJob", "job"),
    Permission::new("datapipeline:PutPipelineDefinition", "pipeline"),
    Permission::new("codebuild:CreateProject", "project"),
    Permission::new("ecs:RunTask", "task-definition"),
    Permission::new("sagemaker:CreateNotebookInstance", "notebook-instance"),
    Permission::new("sagemaker:CreateTrainingJob", "training-job"),
    Permission::new("sagemaker:CreateProcessingJob", "processing-job"),
    Permission::new("states:CreateStateMachine", "statemachine"),
    Permission::new("apprunner:CreateService", "service"),
];

/// A fault that any one of some permissions makes.
pub struct Risk {
    pub fault: &'static str,
    pub permissions: &'static [Permission],
}

pub const RISKS: &[Risk] = &[
    Risk {
        fault: "creates_credentials",
        permissions: &[
            Permission::new("iam:CreateAccessKey", "user"),
            Permission::new("iam:CreateServiceSpecificCredential", "user"),
            Permission::new("iam:ResetServiceSpecificCredential", "user"),
            Permission::new("iam:UploadSSHPublicKey", "user"),
        ],
    },
    Risk {
        fault: "reads_credentials",
        permissions: &[
            Permission::new("ec2:GetPasswordData", "instance"),
            Permission::new("rds-db:connect", "db-user"),
            Permission::new("redshift:GetClusterCredentials", "dbuser"),
            Permission::new("lightsail:GetInstanceAccessDetails", "instance"),
            Permission::new("lightsail:GetRelationalDatabaseMasterUserPassword", ""),
            Permission::new("gamelift:GetInstanceAccess", ""),
            Permission::new("connect:GetFederationToken", ""),
            Permission::new(
                "cognito-identity:GetOpenIdTokenForDeveloperIdentity",
                "identitypool",
            ),
            Permission::new("cognito-idp:AdminSetUserPassword", "userpool"),
        ],
    },
    Risk {
        fault: "reads_data",
        permissions: &[
            Permission::new("s3:GetObject", "object"),
            Permission::new("secretsmanager:GetSecretValue", "secret"),
            Permission::new("ssm:GetParameter", "parameter"),
            Permission::new("ssm:GetParameters", "parameter"),
            Permission::new("ssm:GetParametersByPath", "parameter"),
            Permission::new("dynamodb:Scan", "table"),
            Permission::new("dynamodb:Query", "table"),
            Permission::new("dynamodb:GetItem", "table"),
            Permission::new("ebs:GetSnapshotBlock", "snapshot"),
        ],
    },
    Risk {
        fault: "decrypts",
        permissions: &[
            Permission::new("kms:Decrypt", "key"),
            Permission::new("kms:ReEncryptFrom", "key"),
        ],
    },
    Risk {
        fault: "assumes_any_role",
        permissions: &[Permission::new("sts:AssumeRole", "role")],
    },
    Risk {
        fault: "takes_over_workloads",
        permissions: &[
            Permission::new("lambda:UpdateFunctionCode", "function"),
            Permission::new("glue:UpdateDevEndpoint", "devendpoint"),
            Permission::new("ssm:SendCommand", "document"),
            Permission::new("ssm:StartSession", "instance"),
            Permission::new("ecs:ExecuteCommand", "task"),
            Permission::new("ec2-instance-connect:SendSSHPublicKey", "instance"),
            Permission::new("codebuild:UpdateProject", "project"),
            Permission::new("eks:AssociateAccessPolicy", "access-entry"),
            Permission::new(
                "sagemaker:CreatePresignedNotebookInstanceUrl",
                "notebook-instance",
            ),
        ],
    },
    Risk {
        fault: "removes_guardrails",
        permissions: &[
            Permission::new("iam:DeleteRolePermissionsBoundary", "role"),
            Permission::new("iam:DeleteUserPermissionsBoundary", "user"),
            Permission::new("iam:PutRolePermissionsBoundary", "role"),
            Permission::new("iam:PutUserPermissionsBoundary", "user"),
            Permission::new("iam:DeactivateMFADevice", "user"),
            Permission::new("organizations:DetachPolicy", ""),
            Permission::new("organizations:UpdatePolicy", ""),
            Permission::new("organizations:LeaveOrganization", ""),
            Permission::new("s3:PutAccountPublicAccessBlock", ""),
        ],
    },
    Risk {
        fault: "stops_auditing",
        permissions: &[
            Permission::new("cloudtrail:StopLogging", "trail"),
            Permission::new("cloudtrail:DeleteTrail", "trail"),
            Permission::new("cloudtrail:PutEventSelectors", "trail"),
            Permission::new("guardduty:DeleteDetector", "detector"),
            Permission::new("config:StopConfigurationRecorder", ""),
            Permission::new("config:DeleteConfigurationRecorder", ""),
            Permission::new("securityhub:DisableSecurityHub", "hub"),
            Permission::new("ec2:DeleteFlowLogs", "vpc-flow-log"),
        ],
    },
    Risk {
        fault: "destroys_data",
        permissions: &[
            Permission::new("kms:ScheduleKeyDeletion", "key"),
            Permission::new("backup:DeleteRecoveryPoint", "recoveryPoint"),
            Permission::new("backup:DeleteBackupVault", "backupVault"),
            Permission::new("s3:DeleteBucket", "bucket"),
            Permission::new("s3:DeleteObjectVersion", "object"),
            Permission::new("rds:DeleteDBCluster", "cluster"),
            Permission::new("rds:DeleteDBInstance", "db"),
            Permission::new("dynamodb:DeleteTable", "table"),
        ],
    },
    Risk {
        fault: "shares_snapshots",
        permissions: &[
            Permission::new("ec2:ModifySnapshotAttribute", "snapshot"),
            Permission::new("ec2:ModifyImageAttribute", "image"),
            Permission::new("rds:ModifyDBSnapshotAttribute", "snapshot"),
            Permission::new("rds:ModifyDBClusterSnapshotAttribute", "cluster-snapshot"),
        ],
    },
];

#[cfg(test)]
mod tests {
    use hardpan_schemas::resource_types;

    use super::*;

    #[test]
    fn each_resource_type_is_one_that_its_service_has() {
        let of_risks = RISKS.iter().flat_map(|risk| risk.permissions);
        for permission in of_risks
            .chain(ESCALATE_ALONE)
            .chain(ESCALATE_WITH_PASS_ROLE)
        {
            let pattern =
                resource_types::arn_pattern(permission.service(), permission.resource_type);
            assert!(
                permission.resource_type.is_empty() || pattern.is_some(),
                "{}",
                permission.action
            );
        }
    }
}
