<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.runix</groupId>
    <artifactId>runix</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>runix-csi</artifactId>
  <description>The Kubernetes driver</description>

  <dependencies>
    <dependency>
      <groupId>io.runix</groupId>
      <artifactId>runix-client</artifactId>
    </dependency>
    <!-- The manifest below names it as the distribution does, without a version. -->
    <dependency>
      <groupId>io.runix</groupId>
      <artifactId>runix-client-fuse</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.runix</groupId>
      <artifactId>runix-test-support</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>io.github.ascopes</groupId>
        <artifactId>protobuf-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Class-Path>runix-client-fuse.jar</Class-Path>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
