resource "aws_ebs_volume" "marked" {
  availability_zone = "us-east-1a"
  size              = 20
  encrypted         = false
}
