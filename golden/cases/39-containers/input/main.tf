resource "aws_ecs_task_definition" "builder" {
  family = "builder"
  container_definitions = jsonencode([
    { Name = "proxy", Image = "proxy:2.1", Memory = 128 },
    { Name = "docker", Image = "builder:5.0", Memory = 512, Privileged = true },
  ])
}

resource "aws_ecs_task_definition" "agent" {
  family                = "agent"
  pid_mode              = "host"
  container_definitions = jsonencode([{ name = "agent", image = "agent:1.4", memory = 128 }])
}

resource "aws_ecs_task_definition" "web" {
  family                = "web"
  container_definitions = jsonencode([{ name = "web", image = "web:3.2", memory = 256, privileged = false }])
}
