//! The kinds with which more is deleted than the object.

use crate::baseline::ObjectId;

/// By API group, those whose operator may delete data along with the object.
const KINDS: &[(&str, &[&str])] = &[
    // Databases
    ("postgresql.cnpg.io", &["Cluster"]),
    ("postgresql.k8s.enterprisedb.io", &["Cluster"]),
    ("acid.zalan.do", &["postgresql"]),
    ("postgres-operator.crunchydata.com", &["PostgresCluster"]),
    ("pgv2.percona.com", &["PerconaPGCluster"]),
    ("stackgres.io", &["SGCluster", "SGShardedCluster"]),
    ("k8s.mariadb.com", &["MariaDB", "Database"]),
    ("mysql.oracle.com", &["InnoDBCluster"]),
    ("moco.cybozu.com", &["MySQLCluster"]),
    ("pxc.percona.com", &["PerconaXtraDBCluster"]),
    ("ps.percona.com", &["PerconaServerMySQL"]),
    ("planetscale.com", &["VitessCluster"]),
    ("pingcap.com", &["TidbCluster"]),
    ("crdb.cockroachlabs.com", &["CrdbCluster"]),
    ("psmdb.percona.com", &["PerconaServerMongoDB"]),
    ("mongodbcommunity.mongodb.com", &["MongoDBCommunity"]),
    ("mongodb.com", &["MongoDB"]),
    ("atlas.mongodb.com", &["AtlasDeployment"]),
    ("cassandra.datastax.com", &["CassandraDatacenter"]),
    ("k8ssandra.io", &["K8ssandraCluster"]),
    ("scylla.scylladb.com", &["ScyllaCluster"]),
    ("couchbase.com", &["CouchbaseCluster", "CouchbaseBucket"]),
    ("clickhouse.altinity.com", &["ClickHouseInstallation"]),
    ("elasticsearch.k8s.elastic.co", &["Elasticsearch"]),
    ("opensearch.opster.io", &["OpenSearchCluster"]),
    ("opensearch.org", &["OpenSearchCluster"]),
    ("databases.spotahome.com", &["RedisFailover"]),
    ("redis.redis.opstreelabs.in", &["Redis", "RedisCluster", "RedisReplication"]),
    ("app.redislabs.com", &["RedisEnterpriseCluster", "RedisEnterpriseDatabase"]),
    ("dragonflydb.io", &["Dragonfly"]),
    ("kubedb.com", &["Postgres", "MySQL", "MariaDB", "MongoDB", "Redis", "Elasticsearch"]),
    ("apps.kubeblocks.io", &["Cluster"]),
    // Queues
    ("kafka.strimzi.io", &["Kafka", "KafkaNodePool", "KafkaTopic"]),
    ("cluster.redpanda.com", &["Redpanda", "Topic"]),
    ("rabbitmq.com", &["RabbitmqCluster", "Queue", "Vhost"]),
    ("jetstream.nats.io", &["Stream", "KeyValue", "ObjectStore"]),
    // Storage
    ("ceph.rook.io", &["CephCluster", "CephBlockPool", "CephFilesystem", "CephObjectStore"]),
    ("objectbucket.io", &["ObjectBucketClaim"]),
    ("minio.min.io", &["Tenant"]),
    ("longhorn.io", &["Volume"]),
    ("cdi.kubevirt.io", &["DataVolume"]),
    // A cloud's databases and buckets
    ("rds.services.k8s.aws", &["DBInstance", "DBCluster"]),
    ("dynamodb.services.k8s.aws", &["Table"]),
    ("s3.services.k8s.aws", &["Bucket"]),
    ("rds.aws.upbound.io", &["Instance", "Cluster"]),
    ("dynamodb.aws.upbound.io", &["Table"]),
    ("s3.aws.upbound.io", &["Bucket"]),
    ("sql.gcp.upbound.io", &["DatabaseInstance", "Database"]),
    ("storage.gcp.upbound.io", &["Bucket"]),
    ("sql.cnrm.cloud.google.com", &["SQLInstance", "SQLDatabase"]),
    ("spanner.cnrm.cloud.google.com", &["SpannerInstance", "SpannerDatabase"]),
    ("bigquery.cnrm.cloud.google.com", &["BigQueryDataset", "BigQueryTable"]),
    ("storage.cnrm.cloud.google.com", &["StorageBucket"]),
    ("dbforpostgresql.azure.com", &["FlexibleServer", "FlexibleServersDatabase"]),
    ("dbformysql.azure.com", &["FlexibleServer", "FlexibleServersDatabase"]),
    ("storage.azure.com", &["StorageAccount"]),
];

/// What else is lost when the object is deleted, in words.
pub fn loss_with(id: &ObjectId) -> Option<&'static str> {
    Some(match (id.group.as_str(), id.kind.as_str()) {
        ("", "Namespace") => "everything in it goes too",
        ("", "PersistentVolume" | "PersistentVolumeClaim") => "its data may go too",
        ("apiextensions.k8s.io", "CustomResourceDefinition") => "every object of its kind goes too",
        ("apps", "StatefulSet") => "its pods stop, and their claims may go too",
        (group, kind) if KINDS.iter().any(|(own, kinds)| *own == group && kinds.contains(&kind)) => {
            "its data may go too"
        }
        _ => return None,
    })
}
