# ./dev package && docker build --file deploy/Dockerfile --tag icekeel build/packages
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home icekeel
ADD icekeel-*-linux-x86_64.tar.gz /opt/
RUN ln -s /opt/icekeel-*/bin/icekeel /usr/local/bin/icekeel
USER 10001
WORKDIR /home/icekeel
ENTRYPOINT ["icekeel"]
