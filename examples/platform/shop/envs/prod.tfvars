replicas = 7
