# resource "aws_db_instance" "old" { publicly_accessible = true }
/*
  resource "aws_ebs_volume" "old" { encrypted = false }
*/

resource "aws_ebs_volume" "data" {
  availability_zone = "us-east-1a"
  size              = 20
  encrypted         = true // encrypted = false
  tags = {
    Note = <<-EOT
      resource "aws_ebs_volume" "sample" { encrypted = false }
    EOT
  }
}
