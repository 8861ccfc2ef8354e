# Rebuilds builds/ from game/ and art/. Needs SDCC 4.2 and Python 3.9 or later.

BUILDS := healthy slow moved
SOURCES := $(wildcard game/*.c) obj/assets.c
CFLAGS := -msm83 --std-c11 --debug --Werror -Igame -Iinclude -Iobj
VARIABLES := 0xC100

builds/slow.gb: CFLAGS += -DSLOW_ORCHARD
builds/moved.gb: VARIABLES := 0xC6A0

all: $(BUILDS:%=builds/%.gb)

obj/assets.c: $(wildcard art/*.*)
	mkdir -p obj
	python3 -B art/convert.py obj

# The .cdb leaves out the lines of the compiler's own assembly, which are most of its size.
builds/%.gb: $(SOURCES) game/start.s $(wildcard game/*.h) include/framestep.h Makefile
	mkdir -p obj/$*
	sdasgb -o obj/$*/start.rel game/start.s
	for source in $(SOURCES); do sdcc $(CFLAGS) -c $$source -o obj/$*/ || exit; done
	sdcc -msm83 --debug --no-std-crt0 --nostdlib --code-loc 0x200 --data-loc $(VARIABLES) -Wl-j \
		-o obj/$*/game.ihx obj/$*/start.rel $(patsubst %.c,obj/$*/%.rel,$(sort $(notdir $(SOURCES))))
	makebin -Z -yc -yj -yt 0x1B -ya 1 -yn "RADISH RUN" obj/$*/game.ihx $@
	grep -e '^DEF [^$$]* ' -e '^LOAD ' obj/$*/game.noi > builds/$*.noi
	grep -v '^L:A\$$' obj/$*/game.cdb > builds/$*.cdb

.PHONY: all
.DELETE_ON_ERROR:
