<!-- A small server on loopback. The tests fill in what is in braces. -->
<yandex>
    <logger><level>error</level><console>1</console></logger>
    <listen_host>127.0.0.1</listen_host>
    <http_port>{http}</http_port>
    <tcp_port>{tcp}</tcp_port>
    <path>./data/</path>
    <timezone>UTC</timezone>
    <mark_cache_size>5368709120</mark_cache_size>
    <!-- more -->

    <users_config>config.xml</users_config>
    <profiles>
        <default/>
        <reader><readonly>1</readonly></reader>
        <!-- Its results fail after a few megabytes, and so after their status. -->
        <limited>
            <max_block_size>100</max_block_size>
            <max_threads>1</max_threads>
            <max_result_rows>5000</max_result_rows>
        </limited>
    </profiles>
    <quotas><default/></quotas>
    <users>
        <default>
            <password/>
            <profile>default</profile>
            <networks><ip>127.0.0.1</ip></networks>
            <quota>default</quota>
        </default>
        <ana>
            <password>s3cret: "ü" @/#</password>
            <profile>default</profile>
            <networks><ip>127.0.0.1</ip></networks>
            <quota>default</quota>
        </ana>
        <reader>
            <password/>
            <profile>reader</profile>
            <networks><ip>127.0.0.1</ip></networks>
            <quota>default</quota>
        </reader>
        <limited>
            <password/>
            <profile>limited</profile>
            <networks><ip>127.0.0.1</ip></networks>
            <quota>default</quota>
        </limited>
    </users>
</yandex>
