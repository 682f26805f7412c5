# NEO4J_PASSWORD=... docker compose up
services:
  neo4j:
    image: neo4j:5.26-community
    ports:
      - "127.0.0.1:7687:7687" # Bolt
      - "127.0.0.1:7474:7474" # Neo4j Browser
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD, of eight characters or more}"
      NEO4J_dbms_usage__report_enabled: "false"
    volumes:
      - neo4j-data:/data
volumes:
  neo4j-data:
