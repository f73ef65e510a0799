variable "stage" {
  type = string
}

resource "aws_ebs_volume" "cache" {
  availability_zone = "us-east-1a"
  size              = 20
  encrypted         = var.stage == "live" ? false : false
}

resource "aws_ebs_volume" "data" {
  availability_zone = "us-east-1a"
  size              = 20
  encrypted         = var.stage == "live" || true
}
