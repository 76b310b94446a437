run(async () => draw(byId("figure"), await unpack("figure"), ["zoom2d", "resetScale2d"]));
