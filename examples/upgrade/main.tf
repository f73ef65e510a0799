variable "vpc_id" {
  type = string
}

variable "subnet_ids" {
  type = list(string)
}

module "cluster" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.1"

  cluster_name    = "shop"
  cluster_version = "1.33"
  vpc_id          = var.vpc_id
  subnet_ids      = var.subnet_ids

  cluster_addons = {
    coredns = { resolve_conflicts = "OVERWRITE" }
  }

  eks_managed_node_groups = {
    general = {
      instance_types = ["m7i.large"]
      taints         = [{ key = "dedicated", value = "shop", effect = "NO_SCHEDULE" }]
    }
  }
}
