variable "public" {
  type = bool
}

resource "aws_db_instance" "shop" {
  engine                      = "postgres"
  engine_version              = "17"
  instance_class              = "db.t4g.medium"
  allocated_storage           = 50
  username                    = "shop"
  manage_master_user_password = true
  storage_encrypted           = true
  backup_retention_period     = 7
  publicly_accessible         = var.public
}
