locals {
  services = yamldecode(file("${path.module}/services.yaml"))
  rules    = flatten([for name, service in local.services : [for port in service.ports : { name = name, port = port, from = service.from }]])
}

resource "aws_vpc_security_group_ingress_rule" "service" {
  for_each          = { for rule in local.rules : "${rule.name}-${rule.port}" => rule }
  security_group_id = "sg-0a1b2c3d"
  ip_protocol       = "tcp"
  from_port         = each.value.port
  to_port           = each.value.port
  cidr_ipv4         = each.value.from
}
