resource "aws_db_instance" "demo" {
  #checkov:skip=CKV_AWS_17:Holds sample data for a public workshop
  engine                      = "postgres"
  engine_version              = "17"
  instance_class              = "db.t4g.medium"
  allocated_storage           = 50
  username                    = "shop"
  manage_master_user_password = true
  publicly_accessible         = true
}
