terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 5.0"
    }
  }
}

module "network" {
  source = "./network"
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"
}

resource "aws_opsworks_stack" "legacy" {
  name = "legacy"
}

resource "aws_redshift_cluster" "reports" {
  cluster_identifier = "reports"
  node_type          = "ra3.large"
}

resource "aws_api_gateway_deployment" "api" {
  rest_api_id = "a1b2c3"
}

data "aws_region" "current" {}

output "url" {
  value = "${aws_api_gateway_deployment.api.invoke_url}/${data.aws_region.current.name}"
}
