data "aws_ami" "anyone" {
  most_recent = true
  filter {
    name   = "name"
    values = ["al2023-ami-*"]
  }
}

data "aws_ami" "amazon" {
  most_recent = true
  owners      = ["amazon"]
  filter {
    name   = "name"
    values = ["al2023-ami-*"]
  }
}
