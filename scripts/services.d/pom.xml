<?xml version="1.0" encoding="UTF-8"?>
<!-- Builds nothing: it names the jars that scripts/services runs RocketMQ from. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>larder</groupId>
  <artifactId>services</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <!-- scripts/services sets rocketmq.version. -->
  <dependencies>
    <dependency>
      <groupId>org.apache.rocketmq</groupId>
      <artifactId>rocketmq-broker</artifactId>
      <version>${rocketmq.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.rocketmq</groupId>
      <artifactId>rocketmq-namesrv</artifactId>
      <version>${rocketmq.version}</version>
    </dependency>
  </dependencies>
</project>
