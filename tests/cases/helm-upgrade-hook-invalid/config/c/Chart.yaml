apiVersion: v2
name: c
version: 1.0.0
