apiVersion: v2
name: exporter
version: 1.0.0
