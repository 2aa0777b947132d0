DROP TABLE IF EXISTS `accounts`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `accounts` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `handle` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `handle_key` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `name` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `bio` longtext COLLATE utf8mb4_bin NOT NULL,
  `avatar_url` longtext COLLATE utf8mb4_bin NOT NULL,
  `password_hash` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `is_admin` tinyint(1) NOT NULL,
  `deleted` tinyint(1) NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `handle_key` (`handle_key`)
) ENGINE=InnoDB AUTO_INCREMENT=6 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `accounts` VALUES (1,'admin','admin','admin','','','',1,0,1799342255957497),(2,'Méi','méi','红烧肉 🍲 <b>&\"\\/ é','Cooks daily.','https://example.com/mei.png','$argon2id$v=19$m=19456,t=2,p=1$yOlA/mhU/HLcLysFsjSEVA$KcRmb0zJkY5H3WHL+tTwbJ1HIVbWd+oQ3kn622NSz+Q',0,0,1799342256513874),(3,'wx:oAbC','wx:oabc','wx:oAbC','','','',0,0,1799342256554248),(4,'Buyer','buyer','Buyer','','','',0,0,1799342256564066),(5,'','deleted 5','Deleted account','','','',0,1,1799342263729665);
DROP TABLE IF EXISTS `announcements`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `announcements` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `changes` json NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=29 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `announcements` VALUES (1,'[{\"id\": 1, \"number\": 1, \"status\": \"HELD\"}]',1799342257093350),(2,'[{\"id\": 1, \"number\": 2, \"status\": \"EXPIRED\", \"previous\": \"HELD\"}]',1799342259121222),(3,'[{\"id\": 2, \"number\": 3, \"status\": \"HELD\"}]',1799342259748482),(4,'[{\"id\": 3, \"number\": 4, \"status\": \"HELD\"}]',1799342259776346),(5,'[{\"id\": 3, \"number\": 5, \"status\": \"CONFIRMED\", \"previous\": \"HELD\"}]',1799342259829560),(6,'[{\"id\": 4, \"number\": 6, \"status\": \"HELD\"}]',1799342259850914),(7,'[{\"id\": 4, \"number\": 7, \"status\": \"RELEASED\", \"previous\": \"HELD\"}]',1799342260000569),(8,'[{\"id\": 5, \"number\": 8, \"status\": \"HELD\"}]',1799342260069727),(9,'[{\"id\": 5, \"number\": 9, \"status\": \"HELD\", \"previous\": \"HELD\"}]',1799342260115252),(10,'[{\"id\": 6, \"number\": 10, \"status\": \"HELD\"}]',1799342260151524),(11,'[{\"id\": 7, \"number\": 11, \"status\": \"HELD\"}]',1799342260399833),(12,'[{\"id\": 8, \"number\": 12, \"status\": \"HELD\"}]',1799342260811596),(13,'[{\"id\": 9, \"number\": 13, \"status\": \"HELD\"}]',1799342260871048),(14,'[{\"id\": 9, \"number\": 14, \"status\": \"CONFIRMED\", \"previous\": \"HELD\"}]',1799342260911545),(15,'[{\"id\": 10, \"number\": 15, \"status\": \"HELD\"}]',1799342261095329),(16,'[{\"id\": 11, \"number\": 16, \"status\": \"HELD\"}]',1799342261180884),(17,'[{\"id\": 11, \"number\": 17, \"status\": \"RELEASED\", \"previous\": \"HELD\"}]',1799342263232442),(18,'[{\"id\": 12, \"number\": 18, \"status\": \"HELD\"}]',1799342263319832),(19,'[{\"id\": 13, \"number\": 19, \"status\": \"HELD\"}]',1799342263396013),(20,'[{\"id\": 12, \"number\": 20, \"status\": \"CONFIRMED\", \"previous\": \"HELD\"}]',1799342263452287),(21,'[{\"id\": 13, \"number\": 21, \"status\": \"CONFIRMED\", \"previous\": \"HELD\"}]',1799342263497561),(22,'[{\"id\": 14, \"number\": 22, \"status\": \"HELD\"}]',1799342263539303),(23,'[{\"id\": 14, \"number\": 23, \"status\": \"CONFIRMED\", \"previous\": \"HELD\"}]',1799342263579918),(24,'[{\"id\": 15, \"number\": 24, \"status\": \"HELD\"}]',1799342263615026),(25,'[{\"id\": 16, \"number\": 25, \"status\": \"HELD\"}]',1799342263661314),(26,'[{\"id\": 17, \"number\": 26, \"status\": \"HELD\"}]',1799342263863514),(27,'[{\"id\": 18, \"number\": 27, \"status\": \"HELD\"}]',1799342263939913),(28,'[{\"id\": 18, \"number\": 28, \"status\": \"CONFIRMED\", \"previous\": \"HELD\"}]',1799342263970636);
DROP TABLE IF EXISTS `carts`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `carts` (
  `account_id` bigint NOT NULL AUTO_INCREMENT,
  `lines` json NOT NULL,
  PRIMARY KEY (`account_id`)
) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `carts` VALUES (2,'[{\"skuId\": 6, \"quantity\": 1, \"selected\": true}]'),(3,'[{\"skuId\": 2, \"quantity\": 1, \"selected\": true, \"referrerId\": 5}]'),(4,'[{\"skuId\": 1, \"quantity\": 3, \"selected\": true, \"referrerId\": 2}, {\"skuId\": 2, \"quantity\": 1, \"selected\": true, \"referrerId\": 3}, {\"skuId\": 3, \"quantity\": 1, \"selected\": false}]');
DROP TABLE IF EXISTS `checkpoints`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `checkpoints` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `list` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `item_at` bigint NOT NULL,
  `item_id` bigint NOT NULL,
  `older` bigint NOT NULL,
  PRIMARY KEY (`id`),
  KEY `checkpoint_list_item_at_item_id` (`list`,`item_at`,`item_id`),
  KEY `checkpoint_list_older` (`list`,`older`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
DROP TABLE IF EXISTS `cookbooks`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `cookbooks` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `author_id` bigint NOT NULL,
  `title` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `summary` longtext COLLATE utf8mb4_bin NOT NULL,
  `category` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `category_key` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `cover_url` longtext COLLATE utf8mb4_bin NOT NULL,
  `video_url` longtext COLLATE utf8mb4_bin NOT NULL,
  `image_urls` json NOT NULL,
  `foods` json NOT NULL,
  `steps` json NOT NULL,
  `tag_keys` json NOT NULL,
  `pinned` tinyint(1) NOT NULL,
  `sku_ids` json NOT NULL,
  `version` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  KEY `cookbook_created_at` (`created_at`),
  KEY `cookbook_author_id_created_at` (`author_id`,`created_at`),
  KEY `cookbook_category_key_created_at` (`category_key`,`created_at`),
  KEY `cookbook_title_author_id_created_at` (`title`,`author_id`,`created_at`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `cookbooks` VALUES (1,2,'Congee','','breakfast','breakfast','','','[]','[]','[]','[]',0,'[]',1,1799342256944818,1799342256944818),(2,2,'Congee','','breakfast','breakfast','','','[]','[]','[]','[]',0,'[]',1,1799342256964271,1799342256964271),(3,2,'Congee','','breakfast','breakfast','','','[]','[]','[]','[]',1,'[]',1,1799342256983489,1799342256983489),(4,2,'红烧肉 🍲 <b>&\"\\/ é',' Two\nlines	','家常菜','家常菜','https://example.com/cover.png?a=1&b=2','https://example.com/video.mp4','[\"https://example.com/1.png\", \"https://example.com/2.png\"]','[{\"tag\": \"Soy\", \"name\": \"生抽\", \"amount\": \"2 tbsp\"}, {\"tag\": null, \"name\": \"Water\", \"amount\": \"\"}]','[{\"text\": \"Stir.\", \"imageUrl\": \"https://example.com/step.png\"}, {\"text\": \"Serve.\", \"imageUrl\": null}]','[]',1,'[2, 1]',1,1799342257001972,1799342257001972),(5,3,'Tea eggs','','breakfast','breakfast','','','[]','[{\"tag\": \"tea\", \"name\": \"Tea\", \"amount\": \"\"}]','[]','[\"tea\"]',0,'[]',2,1799342257021455,1799342257042181);
DROP TABLE IF EXISTS `group_buys`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `group_buys` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `sku_id` bigint NOT NULL,
  `price` bigint NOT NULL,
  `seats` bigint NOT NULL,
  `group_seconds` bigint NOT NULL,
  `ended` tinyint(1) NOT NULL,
  `starts_at` bigint NOT NULL,
  `ends_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  KEY `groupbuy_sku_id` (`sku_id`)
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `group_buys` VALUES (1,2,50,2,2,1,1577836800000000,1799342263273519),(2,1,990,2,86400,0,1577836800000000,32472144000000000),(3,3,50,2,86400,0,32440608000000000,32472144000000000);
DROP TABLE IF EXISTS `groups`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `groups` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `group_buy_id` bigint NOT NULL,
  `status` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `seats` json NOT NULL,
  `free_seats` bigint NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  KEY `group_group_buy_id_status_free_seats` (`group_buy_id`,`status`,`free_seats`),
  KEY `group_status_expires_at` (`status`,`expires_at`)
) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `groups` VALUES (1,1,'FAILED','[]',2,1799342263180884),(2,2,'FORMED','[{\"paid\": true, \"buyerId\": 4, \"heldUntil\": \"2226-11-20T17:17:43.319832Z\", \"reservationId\": 12}, {\"paid\": true, \"buyerId\": 2, \"heldUntil\": \"2226-11-20T17:17:43.396013Z\", \"reservationId\": 13}]',0,1799428663319832),(3,2,'OPEN','[{\"paid\": true, \"buyerId\": 2, \"heldUntil\": \"2226-11-20T17:17:43.539303Z\", \"reservationId\": 14}, {\"paid\": false, \"buyerId\": 3, \"heldUntil\": \"2226-11-20T17:17:43.615026Z\", \"reservationId\": 15}]',0,1799428663539303),(4,2,'OPEN','[{\"paid\": false, \"buyerId\": 3, \"heldUntil\": \"2226-11-20T17:17:43.661314Z\", \"reservationId\": 16}]',1,1799428663661314);
DROP TABLE IF EXISTS `ledgers`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `ledgers` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `last_reservation` bigint NOT NULL,
  `last_group` bigint NOT NULL,
  `last_change` bigint NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `ledgers` VALUES (1,18,4,28);
DROP TABLE IF EXISTS `listings`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `listings` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `list` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `sku_id` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `listing_list_created_at_sku_id` (`list`,`created_at`,`sku_id`),
  KEY `listing_sku_id` (`sku_id`)
) ENGINE=InnoDB AUTO_INCREMENT=23 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `listings` VALUES (14,'off-sale:',4,1799342256796447),(18,'off-sale:',5,1799342256844047),(22,'off-sale:',6,1799342261008616),(4,'on-sale:',1,1799342256629457),(9,'on-sale:',2,1799342256689441),(12,'on-sale:',3,1799342256752412),(6,'on-sale:#sauce',1,1799342256629457),(5,'on-sale:#soy',1,1799342256629457),(10,'on-sale:#tea',2,1799342256689441),(1,'products:',1,1799342256629457),(7,'products:',2,1799342256689441),(11,'products:',3,1799342256752412),(13,'products:',4,1799342256796447),(17,'products:',5,1799342256844047),(21,'products:',6,1799342261008616),(3,'products:#sauce',1,1799342256629457),(2,'products:#soy',1,1799342256629457),(8,'products:#tea',2,1799342256689441);
DROP TABLE IF EXISTS `lists`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `lists` (
  `name` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `kind` varchar(32) COLLATE utf8mb4_bin NOT NULL,
  `label` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `size` bigint NOT NULL,
  `version` bigint NOT NULL,
  `newest_at` bigint NOT NULL,
  `newest_id` bigint NOT NULL,
  PRIMARY KEY (`name`),
  KEY `list_kind_size` (`kind`,`size`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `lists` VALUES ('author:2','author','',4,0,1799342257001972,4),('author:3','author','',1,0,1799342257021455,5),('author:5','author','',0,1,1799342263753688,6),('category:breakfast','category','breakfast',4,1,1799342263753688,6),('category:家常菜','category','家常菜',1,0,1799342257001972,4),('feed:','feed','',5,1,1799342263753688,6),('off-sale:','off-sale','',3,0,1799342261008616,6),('on-sale:','on-sale','',3,2,1799342261008616,6),('on-sale:#sauce','on-sale','',1,0,1799342256629457,1),('on-sale:#soy','on-sale','',1,0,1799342256629457,1),('on-sale:#tea','on-sale','',1,0,1799342256689441,2),('products:','products','',6,0,1799342261008616,6),('products:#sauce','products','',1,0,1799342256629457,1),('products:#soy','products','',1,0,1799342256629457,1),('products:#tea','products','',1,0,1799342256689441,2);
DROP TABLE IF EXISTS `migrations`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `migrations` (
  `version` int NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `migrations` VALUES (1),(2),(3);
DROP TABLE IF EXISTS `outbox`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `outbox` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `cache_keys` json NOT NULL,
  `subject` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `batch` bigint NOT NULL,
  `trace` varchar(64) COLLATE utf8mb4_bin NOT NULL DEFAULT '',
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  KEY `outbox_batch` (`batch`)
) ENGINE=InnoDB AUTO_INCREMENT=79 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `outbox` VALUES (76,'[\"views:3\"]','',1799342265611235,'',1799342265426788),(77,'[\"feed:0\", \"snapshot:2\"]','',1799342265611235,'',1799342265434908),(78,'[\"feed:4\", \"snapshot:3\"]','',1799342265611235,'',1799342265602801);
DROP TABLE IF EXISTS `receipts`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `receipts` (
  `key_hash` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `input_hash` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `result` longtext COLLATE utf8mb4_bin NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`key_hash`),
  KEY `receipt_created_at` (`created_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `receipts` VALUES ('27d8dbb88d700889b93396ff1c16caac','0161f37f09311fd847e684165338a717','4',1799342256829198),('303d4d361ba926f6c3769bc0fde1a4b5','c2f73acae7359542024cc5f7e7211aea','6',1799342261057134),('30eb2bd5a8b4dc4c5c9dfcec112a91d7','a636c78585814dd8d57a882a97add5b1','1',1799342256949400),('4810fa590b41f8e09de8870e4c26327b','fc603b928fbd81f86f31ad21931ceb77','3',1799342256773879),('6a3c91f2714d1804c13d672e9c1cf549','94b10bd6b1677ef0fe11fa26597e8e81','1',1799342256667464),('6b5f86277b43c519f0a9c0430e62f077','2b793c7d717254f3379810af3a30e624','null',1799342259633847),('72e5bbee5f827bc4ce25d8899d1aa86b','5d70150d562fbca5002bec50afd1ab60','4',1799342257006465),('7abc32ee9dc6eb384459d36c7a6cef00','09989a105f5bb27b4076ca8d275c8343','2',1799342256969484),('88a7b253ca346d12429a217652a3e54f','936ff6b23dc2079b8b77ed48aac1bc78','2',1799342256901763),('8a291e68c794fd6316dfe7431cf114b9','6422b31f4f29895ed8b5d1d0fa550c70','5',1799342256862355),('903d90af6a150b73d04d3779cc7bab6a','ed97d431b770b5d0a1c3fe31989b93c5','2',1799342256731951),('ad8066be6ec3e7f20b14b506ee24c278','f636eeb73aa1a5de3421570fc12a07ef','3',1799342256984642),('b5b0602ac7b3343e0842ba44f4d7fb30','82fd387ddbcf82bcdab8158b71e8bf40','null',1799342259583358),('c4ba1a7f94d92d7cd11c445fad7f1837','86b6d62859d8ea6c83749a7078e528a8','5',1799342257026006),('c95e793fcd7a7997a937353d95bee082','70dcaea072c708e4172b583573b7fb89','null',1799342261075336),('d4119baf2883c97681b3d977cfe511c7','cdbf3a0c412fb24f5f9dd5e5f2704e62','[{\"Code\":\"NOT_FOUND\",\"Field\":[\"input\",\"lines\",\"1\",\"skuId\"],\"Message\":\"lines.1.skuId names no product.\"}]',1799342259711843),('d71883cf7d348eee26334bb892920541','a8197a3f4b4dd1c9cdc848de1cf09810','null',1799342263835357),('e94ad69cdf7d90be4c899fec75b62766','ddd41597cbfb5ad680c9bef1de64af2e','2',1799342256921509),('eca9444db3e0b9d286dd2d1817c8563c','c6c12614e28b1a3b86ff325aaa876e7d','null',1799342259525574);
DROP TABLE IF EXISTS `reservations`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `reservations` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `buyer_id` bigint NOT NULL,
  `status` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `lines` json NOT NULL,
  `group_id` bigint NOT NULL,
  `from_cart` tinyint(1) NOT NULL,
  `extended` tinyint(1) NOT NULL,
  `key_hash` varchar(32) COLLATE utf8mb4_bin NOT NULL,
  `input_hash` varchar(32) COLLATE utf8mb4_bin NOT NULL,
  `last_change` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `reservation_key_hash` (`key_hash`),
  KEY `reservation_buyer_id_created_at` (`buyer_id`,`created_at`),
  KEY `reservation_buyer_id_status_expires_at` (`buyer_id`,`status`,`expires_at`),
  KEY `reservation_status_expires_at` (`status`,`expires_at`),
  KEY `reservation_last_change` (`last_change`)
) ENGINE=InnoDB AUTO_INCREMENT=19 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `reservations` VALUES (1,4,'EXPIRED','[{\"skuId\": 2, \"quantity\": 1, \"unitPrice\": 100}]',0,0,0,'3ab657378ce989e3ba15af4f8c6659ac','46d90b2da7c93351b4f919da2aa565ac',2,1799342257093350,1799342259121222,1799342259093350),(2,4,'HELD','[{\"skuId\": 2, \"quantity\": 1, \"unitPrice\": 100}]',0,0,0,'82989dbd9e90b394409bb82f6048fd6a','46d90b2da7c93351b4f919da2aa565ac',3,1799342259748482,1799342259748482,8106542259748482),(3,4,'CONFIRMED','[{\"skuId\": 3, \"quantity\": 1, \"unitPrice\": 250}, {\"skuId\": 2, \"quantity\": 1, \"unitPrice\": 100, \"referrerId\": 3}, {\"skuId\": 1, \"quantity\": 1, \"unitPrice\": 1680, \"referrerId\": 3}, {\"skuId\": 1, \"quantity\": 2, \"unitPrice\": 1680, \"referrerId\": 2, \"freeQuantity\": 1}]',0,0,0,'5399f84611b389b54203d6feff6f49a2','9fa45163ade95a552c187aa97c7edc88',5,1799342259776346,1799342259829560,8106542259776346),(4,4,'RELEASED','[{\"skuId\": 3, \"quantity\": 1, \"unitPrice\": 250}]',0,0,0,'9a108ff7fe8b2f64186bf9d1a35de2d0','065a1197d16df6fa9c99a7c7fbc831fb',7,1799342259850914,1799342260000569,8106542259850914),(5,4,'HELD','[{\"skuId\": 2, \"quantity\": 2, \"unitPrice\": 100}]',0,0,1,'c1a3c2ed5a63f599661921fcefe307ef','35c5406dfb22efbf9213d5535a5dc9ad',9,1799342260069727,1799342260115252,32472144000000000),(6,2,'HELD','[{\"skuId\": 3, \"quantity\": 1, \"unitPrice\": 250, \"referrerId\": 2}]',0,0,0,'fe6cb6d49d953e49a59b23b22ec6380c','e17bf86bd4307e7511930e002f2df910',10,1799342260151524,1799342260151524,8106542260151524),(7,3,'HELD','[{\"skuId\": 3, \"quantity\": 999, \"unitPrice\": 250}]',0,0,0,'6092ef62974afc8d2bdfa6ccd5c8c68c','1bbbd3a062ad8f97643c2f7265f60e07',11,1799342260399833,1799342260399833,8106542260399833),(8,4,'HELD','[{\"skuId\": 1, \"quantity\": 3, \"unitPrice\": 1680, \"referrerId\": 2, \"freeQuantity\": 1}, {\"skuId\": 2, \"quantity\": 1, \"unitPrice\": 100, \"referrerId\": 3}]',0,1,0,'54a2c14e68b158c029c698d81ff69116','1d8fc6ceb1f94c6326d6d5483d258fcb',12,1799342260811596,1799342260811596,8106542260811596),(9,2,'CONFIRMED','[{\"skuId\": 3, \"quantity\": 2, \"unitPrice\": 250}, {\"skuId\": 2, \"quantity\": 1, \"unitPrice\": 100}]',0,1,0,'e83b30e5ac483293ad76aaf1f4d83a78','d1684b68e80b44cf92f116c41124872b',14,1799342260871048,1799342260911545,8106542260871048),(10,2,'HELD','[{\"skuId\": 6, \"quantity\": 1, \"unitPrice\": 100}]',0,0,0,'38fa19561fb499899dc5358aae541390','2e29157db2bd35688050e77b6df5b3bf',15,1799342261095329,1799342261095329,8106542261095329),(11,4,'RELEASED','[{\"skuId\": 2, \"quantity\": 1, \"unitPrice\": 50}]',1,0,0,'0078a9251a1b0533b589eb4a7ce4abd0','3a0b2cd1555e024f49cd5c9da584bd15',17,1799342261180884,1799342263232442,8106542261180884),(12,4,'CONFIRMED','[{\"skuId\": 1, \"quantity\": 1, \"unitPrice\": 990}]',2,0,0,'56f89c896c81b1cb15f7e03a3c2b800e','73031f47c68218237424b41991cf3398',20,1799342263319832,1799342263452287,8106542263319832),(13,2,'CONFIRMED','[{\"skuId\": 1, \"quantity\": 1, \"unitPrice\": 990, \"referrerId\": 4}]',2,0,0,'717f0a927260f9e94240fb1f6b279aef','91cabb0e26967900197e3805f45a656f',21,1799342263396013,1799342263497561,8106542263396013),(14,2,'CONFIRMED','[{\"skuId\": 1, \"quantity\": 1, \"unitPrice\": 990, \"referrerId\": 3}]',3,0,0,'48536b07f50ea4977f81ba76fdcccc06','0026b1c5acc53852bf09d2f33bd087b9',23,1799342263539303,1799342263579918,8106542263539303),(15,3,'HELD','[{\"skuId\": 1, \"quantity\": 1, \"unitPrice\": 990}]',3,0,0,'0bc69280bc8cb6415ad6d02141c65cde','a26d53e6d22271bcd9e6021d373de6fe',24,1799342263615026,1799342263615026,8106542263615026),(16,3,'HELD','[{\"skuId\": 1, \"quantity\": 1, \"unitPrice\": 990}]',4,0,0,'036cc0fbc0bf5a7ff793e8c1416c950f','73031f47c68218237424b41991cf3398',25,1799342263661314,1799342263661314,8106542263661314),(17,3,'HELD','[{\"skuId\": 2, \"quantity\": 1, \"unitPrice\": 100, \"referrerId\": 5}]',0,0,0,'23780380a7cab27ba45a3737b666c585','ad1087b75621b4380440db0ab3a854b1',26,1799342263863514,1799342263863514,8106542263863514),(18,5,'CONFIRMED','[{\"skuId\": 2, \"quantity\": 1, \"unitPrice\": 100}]',0,0,0,'4cd4a34f348152b565683ed2a559e5c9','46d90b2da7c93351b4f919da2aa565ac',28,1799342263939913,1799342263970636,8106542263939913);
DROP TABLE IF EXISTS `settings`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `settings` (
  `name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `content` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `settings` VALUES ('cache','larder:ZMRRAI'),('currency','CNY'),('ranked_at','2027-01-07T17:17:45.432389Z');
DROP TABLE IF EXISTS `shares`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `shares` (
  `code` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `account_id` bigint NOT NULL,
  `target` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`code`),
  UNIQUE KEY `share_account_id_target` (`account_id`,`target`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `shares` VALUES ('veoar2vzml3s',2,'cookbook_6'),('hwylnthbwr7d',3,'sku_1'),('ng2rbk67z7k5',4,'cookbook_4'),('kcuggqwiuqcy',4,'group_2');
DROP TABLE IF EXISTS `skus`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `skus` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `code` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `code_key` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `title` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `description` longtext COLLATE utf8mb4_bin NOT NULL,
  `image_urls` json NOT NULL,
  `video_url` longtext COLLATE utf8mb4_bin NOT NULL,
  `tags` json NOT NULL,
  `price` bigint NOT NULL,
  `promotion_buy` bigint NOT NULL,
  `promotion_free` bigint NOT NULL,
  `on_sale` tinyint(1) NOT NULL,
  `version` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `code_key` (`code_key`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `skus` VALUES (1,'SOY','soy','生抽','红烧肉 🍲 <b>&\"\\/ é','[\"https://example.com/soy.png\"]','https://example.com/soy.mp4','[\"Soy\", \"sauce\"]',1680,2,1,1,1,1799342256629457),(2,'TEA','tea','TEA','','[]','','[\"tea\"]',100,0,0,1,1,1799342256689441),(3,'RICE','rice','RICE','','[]','','[]',250,0,0,1,1,1799342256752412),(4,'NEVER-ON-SALE','never-on-sale','NEVER-ON-SALE','','[]','','[]',100,0,0,0,1,1799342256796447),(5,'OFF-SALE-UNSOLD','off-sale-unsold','OFF-SALE-UNSOLD','','[]','','[]',100,0,0,0,2,1799342256844047),(6,'OFF-SALE-SOLD','off-sale-sold','OFF-SALE-SOLD','','[]','','[]',100,0,0,0,2,1799342261008616);
DROP TABLE IF EXISTS `snapshots`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `snapshots` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `account_id` bigint NOT NULL,
  `kind` tinyint NOT NULL,
  `cookbook_ids` blob NOT NULL,
  `retired_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  KEY `snapshot_account_id_retired_at` (`account_id`,`retired_at`),
  KEY `snapshot_retired_at` (`retired_at`)
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `snapshots` VALUES (1,4,0,0x0402,0),(2,0,0,0x06,0),(3,4,1,0x04,0);
DROP TABLE IF EXISTS `stocks`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `stocks` (
  `sku_id` bigint NOT NULL AUTO_INCREMENT,
  `available` bigint NOT NULL,
  `reserved` bigint NOT NULL,
  `sold` bigint NOT NULL,
  PRIMARY KEY (`sku_id`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `stocks` VALUES (1,87,6,7),(2,107,5,3),(3,3997,1000,3),(4,7,0,0),(5,3,0,0),(6,2,1,0);
DROP TABLE IF EXISTS `tallies`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `tallies` (
  `cookbook_id` bigint NOT NULL AUTO_INCREMENT,
  `views` bigint NOT NULL,
  `score` double NOT NULL,
  `viewers` blob NOT NULL,
  `published` bigint NOT NULL,
  `published_at` bigint NOT NULL,
  `pending` tinyint(1) NOT NULL,
  PRIMARY KEY (`cookbook_id`),
  KEY `tally_score` (`score`),
  KEY `tally_pending_published_at` (`pending`,`published_at`)
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `tallies` VALUES (3,1,20825.720664650325,0x9AD5E3D70A,1,1799342265425788,0);
DROP TABLE IF EXISTS `tokens`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `tokens` (
  `hash` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `account_id` bigint NOT NULL,
  `used_at` bigint NOT NULL,
  PRIMARY KEY (`hash`),
  KEY `token_account_id` (`account_id`),
  KEY `token_used_at` (`used_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `tokens` VALUES ('1854a421d2c31b9be20e085c7fa287a60b1fded3a2c3613a7ab52fbf7135d806',2,1799342256517618),('b624855f8b7e0d080081d5b1d9a56e2e30cde1acaa4471c34acb2abb00a0a912',1,1799342255958066),('de22356a9f67d7eb1b960b96bc6656fa39a3dda05d092f2d04fc6513afdc9825',3,1799342256554488),('f2eaa99667128e9f0b86d88dc4f68ed07cd5de81ce0cb7f0f426f8aea4a01817',4,1799342256564643);
DROP TABLE IF EXISTS `write_batches`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `write_batches` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `previous` bigint NOT NULL,
  `cache_keys` json NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `batch_previous` (`previous`)
) ENGINE=InnoDB AUTO_INCREMENT=1799342265611236 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `write_batches` VALUES (1799342256011894,0,'[\"author:1\", \"handle:admin\", \"token:b624855f8b7e0d080081d5b1d9a56e2e30cde1acaa4471c34acb2abb00a0a912\"]'),(1799342256663184,1799342256011894,'[\"author:2\", \"author:3\", \"author:4\", \"code:soy\", \"handle:buyer\", \"handle:méi\", \"handle:wx:oabc\", \"head:on-sale:\", \"head:on-sale:#sauce\", \"head:on-sale:#soy\", \"head:products:\", \"head:products:#sauce\", \"head:products:#soy\", \"sku:1\", \"stock:1\", \"token:1854a421d2c31b9be20e085c7fa287a60b1fded3a2c3613a7ab52fbf7135d806\", \"token:de22356a9f67d7eb1b960b96bc6656fa39a3dda05d092f2d04fc6513afdc9825\", \"token:f2eaa99667128e9f0b86d88dc4f68ed07cd5de81ce0cb7f0f426f8aea4a01817\", \"token:f529de8a6ad642174d95ea904440e40aa5bc60653d58a1471be524023241f53c\"]'),(1799342257159320,1799342256663184,'[\"card:1\", \"card:2\", \"card:3\", \"card:4\", \"card:5\", \"categories:0\", \"code:never-on-sale\", \"code:off-sale-unsold\", \"code:rice\", \"code:tea\", \"cookbook:1\", \"cookbook:2\", \"cookbook:3\", \"cookbook:4\", \"cookbook:5\", \"head:author:2\", \"head:author:3\", \"head:category:breakfast\", \"head:category:家常菜\", \"head:feed:\", \"head:off-sale:\", \"head:on-sale:\", \"head:on-sale:#tea\", \"head:products:\", \"head:products:#tea\", \"reservation:1\", \"share:hwylnthbwr7d\", \"share:ng2rbk67z7k5\", \"sku:2\", \"sku:3\", \"sku:4\", \"sku:5\", \"stock:1\", \"stock:2\", \"stock:3\", \"stock:4\", \"stock:5\"]'),(1799342259161236,1799342257159320,'[\"reservation:1\", \"stock:2\"]'),(1799342259915275,1799342259161236,'[\"cart:2\", \"cart:4\", \"reservation:2\", \"reservation:3\", \"stock:1\", \"stock:2\", \"stock:3\"]'),(1799342260415551,1799342259915275,'[\"reservation:4\", \"reservation:5\", \"reservation:6\", \"stock:2\", \"stock:3\"]'),(1799342260909370,1799342260415551,'[\"reservation:7\", \"reservation:8\", \"reservation:9\", \"stock:1\", \"stock:2\", \"stock:3\"]'),(1799342261412019,1799342260909370,'[\"cart:2\", \"code:off-sale-sold\", \"group:1\", \"groupbuy:1\", \"head:off-sale:\", \"head:on-sale:\", \"head:products:\", \"joinable:1\", \"reservation:10\", \"reservation:11\", \"reservation:9\", \"schedule:2\", \"sku:6\", \"stock:2\", \"stock:3\", \"stock:6\"]'),(1799342263410620,1799342261412019,'[\"group:1\", \"group:2\", \"groupbuy:1\", \"groupbuy:2\", \"joinable:1\", \"joinable:2\", \"reservation:11\", \"reservation:12\", \"schedule:1\", \"schedule:2\", \"share:kcuggqwiuqcy\", \"stock:1\", \"stock:2\"]'),(1799342263916738,1799342263410620,'[\"author:5\", \"card:6\", \"cart:3\", \"categories:0\", \"cookbook:6\", \"group:2\", \"group:3\", \"group:4\", \"groupbuy:3\", \"handle:wx:gone\", \"head:author:5\", \"head:category:breakfast\", \"head:feed:\", \"joinable:2\", \"reservation:12\", \"reservation:13\", \"reservation:14\", \"reservation:15\", \"reservation:16\", \"schedule:3\", \"share:veoar2vzml3s\", \"stock:1\", \"token:83f72e8534da000faf0e6a480c4e7f7ec7d8864f40d451174a22ad32f6e3cb2f\"]'),(1799342264409708,1799342263916738,'[\"author:5\", \"card:6\", \"cart:5\", \"categories:0\", \"cookbook:6\", \"feed:4\", \"feed:5\", \"handle:wx:gone\", \"head:author:5\", \"head:category:breakfast\", \"head:feed:\", \"reservation:17\", \"reservation:18\", \"snapshot:1\", \"stock:2\", \"token:83f72e8534da000faf0e6a480c4e7f7ec7d8864f40d451174a22ad32f6e3cb2f\"]'),(1799342265611235,1799342264409708,'[\"feed:0\", \"feed:4\", \"snapshot:2\", \"snapshot:3\", \"views:3\"]');
