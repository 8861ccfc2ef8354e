use std::sync::Arc;

use framestep_api::{
    Reason,
    rom_zip::{self, ZipError},
    v1::{self, file_service_server::FileService},
};
use framestep_gameboy::RomInfo;
use framestep_types::ContentHash;
use tonic::{Request, Streaming};

use super::{Gate, Rpc, Transfers, from_wire, respond, to_wire};
use crate::{Limits, Refusal, catalog::Catalog};

pub(crate) struct FileApi {
    pub gate: Gate,
    pub catalog: Arc<Catalog>,
    pub limits: Arc<Limits>,
    pub transfers: Transfers,
}

#[tonic::async_trait]
impl FileService for FileApi {
    async fn upload_file(
        &self,
        request: Request<Streaming<v1::UploadFileRequest>>,
    ) -> Rpc<v1::UploadFileResponse> {
        let (caller, stream) = self.gate.open(request)?;
        caller.principal()?;
        let owner = caller.account();
        let (first, mut upload) =
            self.transfers.receive(&caller, stream, |message| &mut message.chunk).await?;
        let is_rom =
            from_wire::choice::<v1::FileKind>("kind", first.kind)? != v1::FileKind::Symbols;
        let (name, limit) = if is_rom {
            ("rom_bytes", self.limits.rom_bytes)
        } else {
            ("symbol_file_bytes", self.limits.symbol_file_bytes)
        };
        let bytes = upload.bytes(name, limit).await?;

        let stored = self.catalog.blocking(move |catalog| {
            // The work takes the place with it, because it goes on if the caller goes.
            let _place = upload.place;
            let bytes = if is_rom {
                rom_zip::unpack(bytes, limit).map_err(|error| unzip_refusal(error, limit))?
            } else {
                bytes
            };
            let rom = is_rom.then(|| RomInfo::inspect(&bytes)).transpose()?;
            let hash = rom.as_ref().map_or_else(|| ContentHash::of(&bytes), |rom| rom.sha256);
            let size = bytes.len() as u64;
            catalog.add_file(&owner, hash, bytes)?;
            Ok(v1::UploadFileResponse {
                sha256: hash.to_string(),
                size,
                rom: rom.as_ref().map(to_wire::rom),
            })
        });
        respond(stored.await?)
    }

    async fn inspect_rom(
        &self,
        request: Request<v1::InspectRomRequest>,
    ) -> Rpc<v1::InspectRomResponse> {
        let (caller, request) = self.gate.open(request)?;
        let principal = caller.principal()?.clone();
        let hash = from_wire::hash(&request.sha256)?;
        let rom = self.catalog.blocking(move |catalog| match catalog.rom(&principal, hash) {
            Ok((rom, _)) => Ok(to_wire::rom(rom.info())),
            Err(refusal) if refusal.reason() == Reason::UnsupportedMapper => {
                Ok(to_wire::rom(&RomInfo::inspect(&catalog.read_rom(&principal, hash)?)?))
            }
            Err(refusal) => Err(refusal),
        });
        respond(v1::InspectRomResponse { rom: Some(rom.await?) })
    }
}

fn unzip_refusal(error: ZipError, limit: u64) -> Refusal {
    match error {
        ZipError::TooLarge { .. } => {
            Refusal::new(Reason::LimitExceeded, error).with_limit("rom_bytes", limit)
        }
        _ => Refusal::new(Reason::InvalidRom, error),
    }
}
