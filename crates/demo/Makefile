# Rebuilds builds/ from game/, art/ and bugs/. Needs SDCC 4.2 and Python 3.9 or later.

BUILDS := healthy slow moved
SOURCES := $(wildcard game/*.c) obj/assets.c
CFLAGS := -msm83 --std-c11 --debug --Werror -Igame -Iinclude -Iobj
VARIABLES := 0xC100

builds/slow.gb: CFLAGS += -DSLOW_ORCHARD
builds/moved.gb: VARIABLES := 0xC6A0

all: $(BUILDS:%=builds/%.gb) builds/bugs.gb builds/bugs-fixed.gb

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

# The game with the planted bugs. Its art moves to bank 1 to make room, and two renamed functions
# let bugs/picker.c into the main loop and the VBlank handler.
BUG_SOURCES := $(wildcard bugs/*.c bugs/*.s)
BUG_OBJECTS := $(addsuffix .rel,$(basename $(sort $(notdir $(SOURCES) $(BUG_SOURCES)))))
LINK_BUGS := sdcc -msm83 --debug --no-std-crt0 --nostdlib --code-loc 0x200 --data-loc $(VARIABLES) -Wl-j \
	-Wl-b_CODE_1=0x14000 -Wl-b_CODE_2=0x24000 -Wl-b_CODE_3=0x34000 -o game.ihx start.rel $(BUG_OBJECTS)
MAKE_BUGS_ROM := makebin -Z -yc -yj -yt 0x1B -ya 1 -yo 4 -yn "RADISH RUN"

builds/bugs.gb: $(SOURCES) $(BUG_SOURCES) game/start.s $(wildcard game/*.h bugs/*.h) include/framestep.h Makefile
	mkdir -p obj/bugs
	for source in $(filter %.s,$^); do sdasgb -y -o obj/bugs/$$(basename $$source .s).rel $$source || exit; done
	for source in $(filter %.c,$^); do \
		case $$source in \
			*/assets.c) flags=-bo1;; \
			*/main.c) flags=-Dfinish_frame=finish_frame_with_bugs;; \
			*/video.c) flags=-Don_vblank=game_vblank;; \
			*) flags=;; \
		esac; \
		sdcc $(CFLAGS) $$flags -c $$source -o obj/bugs/ || exit; \
	done
	cd obj/bugs && $(LINK_BUGS)
	$(MAKE_BUGS_ROM) obj/bugs/game.ihx $@
	grep -e '^DEF [^$$]* ' -e '^LOAD ' obj/bugs/game.noi > builds/bugs.noi
	awk -F '$$' '$$1 != "L:A" || $$2 ~ /^(start|calls|slips)$$/' obj/bugs/game.cdb > builds/bugs.cdb

# With bugs/hint.c mended. Nothing moves, so it shares the symbol files.
builds/bugs-fixed.gb: builds/bugs.gb
	rm -rf obj/fixed && cp -r obj/bugs obj/fixed
	sed 's/row\[16\]/row[COLUMNS]/' bugs/hint.c > obj/fixed/hint.c
	sdcc $(CFLAGS) -Ibugs -c obj/fixed/hint.c -o obj/fixed/
	cd obj/fixed && $(LINK_BUGS)
	grep -e '^DEF [^$$]* ' -e '^LOAD ' obj/fixed/game.noi | cmp - builds/bugs.noi
	$(MAKE_BUGS_ROM) obj/fixed/game.ihx $@

.PHONY: all
.DELETE_ON_ERROR:
