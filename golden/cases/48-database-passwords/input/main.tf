locals {
  password = "correct-horse-battery"
}

resource "random_password" "billing" {
  length = 32
}

resource "aws_db_instance" "shop" {
  engine            = "postgres"
  instance_class    = "db.t4g.medium"
  allocated_storage = 50
  storage_encrypted = true
  username          = "shop"
  password          = local.password
}

resource "aws_db_instance" "billing" {
  engine            = "postgres"
  instance_class    = "db.t4g.medium"
  allocated_storage = 50
  storage_encrypted = true
  username          = "billing"
  password          = random_password.billing.result
}

resource "aws_db_instance" "search" {
  engine                      = "postgres"
  instance_class              = "db.t4g.medium"
  allocated_storage           = 50
  storage_encrypted           = true
  username                    = "search"
  manage_master_user_password = true
}
