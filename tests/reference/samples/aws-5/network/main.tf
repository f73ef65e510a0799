resource "aws_eip" "nat" {
  count = 0
  vpc   = true
}

resource "aws_launch_template" "nodes" {
  dynamic "elastic_gpu_specifications" {
    for_each = []
    content {
      type = "eg1.medium"
    }
  }
}
